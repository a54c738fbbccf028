import type { Child, FC, PropsWithChildren } from 'hono/jsx';

export const Heading: FC<PropsWithChildren<{ title: string; about?: Child }>> = ({
  title,
  about,
  children,
}) => (
  <div class="heading" id="heading">
    <div>
      <h1>
        <bdi>{title}</bdi>
      </h1>
      {about && <p class="about">{about}</p>}
    </div>
    {children && <div class="buttons">{children}</div>}
  </div>
);

export const sectionId = (title: string): string => title.toLowerCase().replaceAll(' ', '-');

/** Ids, here and on rows, let an update tell what moved from what changed, and so leave the focus in place. */
export const Section: FC<PropsWithChildren<{ title: string; aside?: Child }>> = ({
  title,
  aside,
  children,
}) => (
  <section id={sectionId(title)} aria-label={title}>
    <header>
      <h2>{title}</h2>
      {aside}
    </header>
    {children}
  </section>
);

export const Empty: FC<PropsWithChildren<{ title: string }>> = ({ title, children }) => (
  <div class="empty">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

/** A bar beside the words that say the same. */
export const Meter: FC<PropsWithChildren<{ value: number; max: number }>> = ({ value, max, children }) => (
  <span class="meter">
    <progress value={value} max={max} aria-hidden="true"></progress>
    {children}
  </span>
);

interface RowProps {
  readonly id?: string;
  readonly badge: Child;
  /** A column only where it is given. A chat's message may have none. */
  readonly repository?: string | null | false;
  readonly meta?: Child;
  readonly action?: Child;
}

export const Row: FC<PropsWithChildren<RowProps>> = ({
  id,
  badge,
  repository = false,
  meta,
  action,
  children,
}) => (
  <li class="row" id={id}>
    <div class="state">{badge}</div>
    {repository !== false && (
      <div class="repository">
        {repository?.split(/(?<=\/)/).map((part) => (
          <span>{part}</span>
        ))}
      </div>
    )}
    <div class="what">{children}</div>
    <div class="meta">{meta}</div>
    {action && <div class="act">{action}</div>}
  </li>
);

/** Labelled values. Those without a value are left out. */
export const Facts: FC<{ of: Readonly<Record<string, Child>> }> = ({ of }) => (
  <dl class="facts">
    {Object.entries(of)
      .filter(([, value]) => (Array.isArray(value) ? value.length > 0 : Boolean(value)))
      .map(([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

interface TableProps {
  /** What it lists, for those who cannot see the page. */
  readonly label: string;
  readonly columns: readonly string[];
  /** The columns that hold numbers. */
  readonly figures?: readonly string[];
  /** Each row's first cell names it. */
  readonly rows: readonly { readonly id?: string; readonly cells: readonly Child[] }[];
}

/** It scrolls within its card, by keyboard too. On a phone, one of many columns lists each row's cells instead. */
export const Table: FC<TableProps> = ({ label, columns, figures = [], rows }) => {
  const look = (index: number): string | undefined =>
    figures.includes(columns[index] ?? '') ? 'figure' : undefined;
  return (
    <div
      class={`card table ${columns.length > 3 ? 'wide' : ''}`}
      role="group"
      aria-label={label}
      tabindex={0}
    >
      <table>
        <thead>
          <tr>
            {columns.map((name, index) => (
              <th scope="col" class={look(index)}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ id, cells }) => (
            <tr id={id}>
              {cells.map((cell, index) =>
                index === 0 ? (
                  <th scope="row">{cell}</th>
                ) : (
                  <td class={look(index)} data-column={columns[index]}>
                    {cell}
                  </td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
};

/** Headline figures, side by side. */
export const Tiles: FC<{ of: Readonly<Record<string, Child>> }> = ({ of }) => (
  <dl class="tiles">
    {Object.entries(of).map(([label, value]) => (
      <div>
        <dt>{label}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);
