import type { FC } from 'hono/jsx';
import { promptChanges, queryPrompts } from '../../../app/queries/index.ts';
import { wholeNumber } from '../parameters.ts';
import { Heading, Section } from '../parts/blocks.tsx';
import { Action } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { Ago, Badge } from '../parts/text.tsx';

/** What a person needs to judge a revision by, and the only way to restore it. */
export async function revisionPage({ c, db }: PageVisit): Promise<PageView> {
  const shown = await queryPrompts(db, wholeNumber('revision', c.req.param('revision') ?? ''));
  const newest = await queryPrompts(db);
  const { revision, summary, at, parts } = shown;
  const changes = promptChanges(newest, shown);
  const inForce =
    parts.every((part, index) => part.overridden === newest.parts[index]?.overridden) && changes.length === 0;
  const about = (
    <>
      {inForce && <Badge state="in force" />}
      {summary}
      {at && (
        <>
          {' '}
          · <Ago at={at} />
        </>
      )}
    </>
  );
  const body = (
    <>
      <Heading title={`Revision ${revision}`} about={about} />
      {!inForce && (
        <Section
          title="Restoring it would change"
          aside={<span class="faint">From revision {newest.revision}</span>}
        >
          <ul class="card">
            {changes.map(({ name, lines }) => (
              <li class="padded">
                <strong>{name}</strong>
                <Difference lines={lines} />
              </li>
            ))}
            {changes.length === 0 && <li class="rest">No text, only which parts follow their default.</li>}
            <li class="padded">
              <Action to="/prompts/restore" fields={{ revision, base: newest.revision }} look="primary">
                Restore
              </Action>
            </li>
          </ul>
        </Section>
      )}
      <Section title="Its parts">
        <ul class="card">
          {parts.map(({ name, overridden, text }) => (
            <li id={`part-${name}`}>
              <details class="version">
                <summary>
                  <code>{name}</code> <Badge state={overridden ? 'edited' : text ? 'default' : 'empty'} />
                </summary>
                <pre>{text || 'It is empty.'}</pre>
              </details>
            </li>
          ))}
        </ul>
      </Section>
    </>
  );
  return { title: `Prompt revision ${revision}`, body };
}

const tones: Readonly<Record<string, string>> = { '+': 'green', '-': 'red' };

/** Lines of a unified diff. */
export const Difference: FC<{ lines: readonly string[] }> = ({ lines }) => (
  <pre class="difference">
    {lines.map((line) => (
      <span class={tones[line.charAt(0)]}>{line}</span>
    ))}
  </pre>
);
