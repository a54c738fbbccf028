import type { FC } from 'hono/jsx';
import type { PartName } from '../../prompts/parts.ts';
import {
  partNamed,
  promptRevisions,
  promptsOf,
  type PromptsView,
  type RevisionView,
} from '../../service/queries/index.ts';
import { numberIn, pageIn } from '../parameters.ts';
import { Heading, Row, Section } from '../parts/blocks.tsx';
import { Action, Pager } from '../parts/controls.tsx';
import type { View, Visit } from '../parts/frame.tsx';
import { Ago, Badge } from '../parts/text.tsx';

const purposes: Record<PartName, string> = {
  router: 'How the router decides, and writes a mandate.',
  assessment: 'How the router judges unasked work against the rules.',
  oversight: 'How the router tells that a person calls the work off.',
  worker: 'How the worker works, verifies, asks and reports.',
  'follow-ups': 'How the worker treats reviews, CI and conflicts.',
  recovery: 'What the worker does after an interruption.',
  communication: "Your team's guidance on language and tone.",
  scope: "Your team's guidance on what to touch and what to leave.",
  delivery: "Your team's guidance on commits and pull requests.",
};

export async function promptsPage({ c, db }: Visit): Promise<View> {
  const { revision, parts } = await promptsOf(db);
  const { items, next } = await promptRevisions(db, pageIn(c));
  const body = (
    <>
      <Heading
        title="Prompts"
        about="They shape judgement and style, and grant nothing. Each save is a new revision."
      />
      <Section title="Parts">
        <ul class="card">
          {parts.map(({ name, overridden, text }) => (
            <Row badge={<Badge state={overridden ? 'edited' : text ? 'default' : 'empty'} />}>
              <a class="title" href={`/prompts/${name}`}>
                {name}
              </a>{' '}
              <span class="detail beside">{purposes[name]}</span>
            </Row>
          ))}
        </ul>
      </Section>
      <Section title="Revisions">
        <ol class="card">
          {items.map((item) => (
            <Revision {...item} newest={revision} />
          ))}
        </ol>
      </Section>
      <Pager c={c} next={next} />
    </>
  );
  return { title: 'Prompts', body };
}

const Revision: FC<RevisionView & { newest: number }> = ({ revision, summary, at, newest }) => (
  <Row
    id={`revision-${revision}`}
    badge={<span class="id">Revision {revision}</span>}
    meta={at && <Ago at={at} />}
    action={
      revision === newest ? (
        <Badge state="in force" />
      ) : (
        <Action
          to="/prompts/restore"
          fields={{ revision, base: newest }}
          confirm={`Put every part back as revision ${revision} had it?`}
        >
          Restore
        </Action>
      )
    }
  >
    {summary}
  </Row>
);

/** Its updates name the revision that the text came from, so a newer one shows while the operator still types. */
export async function editorPage({ c, db }: Visit): Promise<View> {
  const name = partNamed(c.req.param('part') ?? '');
  const base = await promptsOf(db, numberIn(c, 'base'));
  const newest = await promptsOf(db);
  const body = (
    <>
      <Heading title={name} about={purposes[name]} />
      {newest.revision !== base.revision && <Overtaken name={name} base={base} newest={newest} />}
      <form id="editor" method="post" action={`/prompts/${name}/save`} data-keep>
        <textarea
          name="text"
          aria-label={`The text of ${name}`}
          rows={24}
          placeholder="Write it in Markdown."
          spellcheck={false}
          required
        >
          {textOf(base, name)}
        </textarea>
        <div class="buttons">
          <button class="button primary" name="base" value={base.revision}>
            Save
          </button>
          {base.parts.some((part) => part.name === name && part.overridden) && (
            <button
              class="button"
              name="base"
              value={base.revision}
              formaction={`/prompts/${name}/reset`}
              formnovalidate
              data-confirm={`Put ${name} back to its default? Earlier revisions keep the saved text.`}
            >
              Reset to the default
            </button>
          )}
          <span class="meta">Based on revision {base.revision}</span>
        </div>
      </form>
    </>
  );
  return { title: `Prompt ${name}`, body, source: `/prompts/${name}?base=${base.revision}` };
}

const textOf = ({ parts }: PromptsView, name: PartName): string =>
  parts.find((part) => part.name === name)?.text ?? '';

const Overtaken: FC<{ name: PartName; base: PromptsView; newest: PromptsView }> = ({
  name,
  base,
  newest,
}) => {
  const theirs = textOf(newest, name);
  const changed = theirs !== textOf(base, name);
  return (
    <div id="overtaken" class="callout amber" role="alert">
      <p>
        <strong>Revision {newest.revision} was saved while you were editing.</strong>{' '}
        {changed
          ? 'This part now reads as follows. Your text is still in the editor.'
          : 'It left this part as it was.'}
      </p>
      {changed && <pre tabindex={0}>{theirs || 'It is empty.'}</pre>}
      <div class="buttons">
        <button class="button" form="editor" name="base" value={newest.revision}>
          Save mine over revision {newest.revision}
        </button>
        <a class="button" href={`/prompts/${name}`}>
          Discard mine
        </a>
      </div>
    </div>
  );
};
