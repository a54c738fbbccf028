import type { FC, PropsWithChildren } from 'hono/jsx';
import { Document } from '../parts/frame.tsx';
import { Message } from '../parts/text.tsx';

/** Shows nothing of the ledger, so it serves strangers, and also when the ledger fails. */
const PublicLayout: FC<PropsWithChildren<{ title: string }>> = ({ title, children }) => (
  <Document title={title}>
    <main class="public-page">
      <img src="/assets/icon.svg" alt="" width="40" height="40" />
      <h1>{title}</h1>
      {children}
    </main>
  </Document>
);

export const SignIn: FC<{ refused: boolean }> = ({ refused }) => (
  <PublicLayout title="Sign in to Steward">
    <p class="about">
      Open the link that <code>steward panel</code> prints, or paste it here.
    </p>
    {refused && (
      <p class="callout red" role="alert">
        That is not this panel's token.
      </p>
    )}
    <form method="get">
      <input
        type="password"
        name="token"
        aria-label="Link or token"
        placeholder="Link or token"
        required
        autofocus
      />
      <button class="button primary">Sign in</button>
    </form>
  </PublicLayout>
);

/** `unfiltered` is the page that a filter with a slip was typed into. */
export const ErrorPage: FC<{ title: string; message: string; unfiltered?: string }> = ({
  title,
  message,
  unfiltered,
}) => (
  <PublicLayout title={title}>
    <p class="about">
      <Message text={message} />
    </p>
    <a class="button" href={unfiltered ?? '/'}>
      {unfiltered ? 'Clear the filters' : 'Go to the overview'}
    </a>
  </PublicLayout>
);
