import type { Child, FC, PropsWithChildren } from 'hono/jsx';
import ms from 'ms';

export const figure = (count: number): string => count.toLocaleString('en-US');
export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const isWebAddress = (url: string | null): url is string => /^https?:\/\//i.test(url ?? '');

/** Addresses come from outside, so only those of the web become links. Any other leaves just the label. */
export const Outside: FC<PropsWithChildren<{ url: string | null; look?: string }>> = ({
  url,
  look,
  children,
}) =>
  isWebAddress(url) ? (
    <a class={`outside ${look ?? ''}`} href={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    <span>{children}</span>
  );

export const TicketLink: FC<{ id: string }> = ({ id }) => (
  <a class="whole" href={`/tickets/${id}`}>
    {id}
  </a>
);

/** A person's or a model's text, as it was written. A long one that is `bounded` scrolls, by keyboard too. */
export const Written: FC<{ text: string; bounded?: boolean }> = ({ text, bounded = false }) => {
  const scrolls = bounded && (text.length > 600 || text.split('\n').length > 12);
  return (
    <p class={scrolls ? 'written bounded' : 'written'} dir="auto" tabindex={scrolls ? 0 : undefined}>
      {text}
    </p>
  );
};

/** Steward's own messages put commands in backticks. */
export const Message: FC<{ text: string }> = ({ text }) => (
  <>{text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 === 1 ? <code>{piece}</code> : piece))}</>
);

export const Commit: FC<{ id: string }> = ({ id }) => <code title={id}>{id.slice(0, 7)}</code>;

export const Ago: FC<{ at: string }> = ({ at }) => {
  const age = Date.now() - Date.parse(at);
  return <time datetime={at}>{age < 60_000 ? 'just now' : `${ms(age)} ago`}</time>;
};

/** The page's script puts it into the reader's time zone. */
export const Clock: FC<{ at: string }> = ({ at }) => (
  <time class="clock" datetime={at}>
    {at.slice(11, 19)}
  </time>
);

const tones: Readonly<Record<string, string>> = {
  ...{
    question: 'amber',
    approval: 'amber',
    blocked: 'red',
    failed: 'red',
    review: 'blue',
    working: 'green live',
  },
  ...{ merged: 'violet', completed: 'green', closed: 'red', open: 'green', passed: 'green' },
  ...{ accept: 'green', extend: 'green', 'would accept': 'amber', unavailable: 'red', pending: 'amber' },
  ...{ waiting: 'amber', judging: 'amber', decided: 'blue', given: 'green', 'in force': 'green' },
  ...{ problem: 'red', edited: 'blue', paused: 'amber', proposed: 'amber', failing: 'red', refused: 'red' },
  ...{ running: 'green live', active: 'green', done: 'green', finished: 'green', changed: 'amber' },
};

/** A stage, outcome, decision or other state of Steward's own. */
export const Badge: FC<{ state: string; tone?: 'red' | 'amber' | 'green' | 'blue' | 'violet' }> = ({
  state,
  tone,
}) => <span class={`badge ${tone ?? tones[state] ?? ''}`}>{capitalised(state)}</span>;

/** A path or a command, on a line of its own. */
export const codeLine = (text: string): Child => (
  <p>
    <code>{text}</code>
  </p>
);
