import type { Context } from 'hono';
import type { Child, FC, PropsWithChildren } from 'hono/jsx';
import { figure } from './text.tsx';

interface ActionProps {
  readonly to: string;
  readonly fields?: Readonly<Record<string, string | number>>;
  readonly look?: 'primary' | 'danger';
  /** Asked before anything is sent. */
  readonly confirm?: string;
}

export const Action: FC<PropsWithChildren<ActionProps>> = ({ to, fields = {}, look, confirm, children }) => (
  <form method="post" action={to}>
    {Object.entries(fields).map(([name, value]) => (
      <input type="hidden" name={name} value={value} />
    ))}
    <button class={`button ${look ?? ''}`} data-confirm={confirm}>
      {children}
    </button>
  </form>
);

export const EvaluateAgain: FC<{ trigger: string }> = ({ trigger }) => (
  <Action to="/reevaluate" fields={{ trigger }}>
    Evaluate again
  </Action>
);

export const Filter: FC<PropsWithChildren<{ to: string; chosen: boolean; count?: number }>> = ({
  to,
  chosen,
  count,
  children,
}) => (
  <a href={to} aria-current={chosen ? 'true' : undefined}>
    {children}
    {count !== undefined && <span class="faint">{figure(count)}</span>}
  </a>
);

/** Keeps the page's filters. */
export const Pager: FC<{ c: Context; next: number | null }> = ({ c, next }) => {
  const { before, ...filters } = c.req.query();
  const link = (position: object): string =>
    `?${new URLSearchParams({ ...filters, ...position }).toString()}`;
  if (before === undefined && next === null) return null;
  return (
    <nav class="pager" aria-label="More">
      {before !== undefined && (
        <a class="button" href={link({})}>
          Newest
        </a>
      )}
      {next !== null && (
        <a class="button" rel="next" href={link({ before: String(next) })}>
          Older
        </a>
      )}
    </nav>
  );
};

/** One control, with its label and a hint. */
export const Field: FC<PropsWithChildren<{ label: string; hint?: Child }>> = ({ label, hint, children }) => (
  <label class="field">
    <strong>{label}</strong>
    {children}
    {hint && <small>{hint}</small>}
  </label>
);
