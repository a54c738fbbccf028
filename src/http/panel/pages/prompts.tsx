import type { FC } from 'hono/jsx';
import {
  changedLines,
  partNamed,
  promptRevisions,
  queryPrompts,
  type PromptsView,
  type RevisionView,
} from '../../../app/queries/index.ts';
import { type PartName, partText, routerPartNames } from '../../../prompts/parts.ts';
import { numberIn, pageIn } from '../parameters.ts';
import { Heading, Row, Section } from '../parts/blocks.tsx';
import { Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { Ago, Badge } from '../parts/text.tsx';
import { Difference } from './prompt-revision.tsx';
import { TryButtons } from './trials.tsx';

const purposes: Record<PartName, string> = {
  router: 'How the router decides, and writes a mandate.',
  'ticket-decisions': 'When the router attaches a message to a ticket, extends it or stops it.',
  assessment: 'How the router judges unasked work against the rules.',
  triage: 'How the router labels a thread, finds duplicates and asks one question.',
  oversight: 'How the router tells that a person calls the work off.',
  worker: 'How the worker works, verifies, asks and reports.',
  'follow-ups': 'How the worker treats reviews, CI and conflicts.',
  recovery: 'What the worker does after an interruption.',
  communication: "Your team's guidance on language and tone.",
  scope: "Your team's guidance on what to touch and what to leave.",
  delivery: "Your team's guidance on commits and pull requests.",
};

export async function promptsPage({ c, db }: PageVisit): Promise<PageView> {
  const { revision, parts } = await queryPrompts(db);
  const { items, next } = await promptRevisions(db, pageIn(c));
  const body = (
    <>
      <Heading
        title="Prompts"
        about="They shape judgement and style, and grant nothing. Each change is a new revision."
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
        <form action={`/prompts/revisions/${revision}`}>
          <button class="button">Restore…</button>
        </form>
      )
    }
  >
    <a class="title" href={`/prompts/revisions/${revision}`}>
      {summary}
    </a>
  </Row>
);

/** Its updates name the revision that the text came from, so a newer one shows while the operator still types. */
export async function editorPage({ c, db }: PageVisit): Promise<PageView> {
  const name = partNamed(c.req.param('part') ?? '');
  const newest = await queryPrompts(db);
  const revision = numberIn(c, 'base') ?? newest.revision;
  // A draft can be of a revision that a restored ledger has forgotten.
  const base = await queryPrompts(db, revision > newest.revision ? 0 : revision);
  const overridden = base.parts.some((part) => part.name === name && part.overridden);
  const toDefault = changedLines(viewedPartText(base, name), partText({}, name));
  const body = (
    <>
      <Heading title={name} about={purposes[name]} />
      {newest.revision !== revision && <Overtaken name={name} base={base} newest={newest} />}
      <form id="editor" method="post" action={`/prompts/${name}/save`} autocomplete="off">
        <input id="base" type="hidden" name="base" value={revision} />
        <textarea
          id="text"
          name="text"
          aria-label={`The text of ${name}`}
          rows={24}
          placeholder="Write it in Markdown."
          spellcheck={false}
          required
        >
          {viewedPartText(base, name)}
        </textarea>
        <div class="buttons">
          <button class="button primary">Save</button>
          {routerPartNames.includes(name) && <TryButtons part={name} />}
          {overridden && (
            <button
              class="button"
              formaction={`/prompts/${name}/reset`}
              formnovalidate
              data-confirm={`Put ${name} back to its default? Earlier revisions keep the saved text, but not your draft.`}
            >
              Reset to the default
            </button>
          )}
          <button type="button" class="button while-drafting" data-discard>
            Discard the draft
          </button>
          <span class="meta">
            Based on revision {revision}
            <span class="while-drafting">, and not saved</span>
          </span>
        </div>
      </form>
      {toDefault.length > 0 && (
        <details id="to-default" class="card version">
          <summary>What a reset would change</summary>
          <Difference lines={toDefault} />
        </details>
      )}
    </>
  );
  return { title: `Prompt ${name}`, body };
}

const viewedPartText = ({ parts }: PromptsView, name: PartName): string =>
  parts.find((part) => part.name === name)?.text ?? '';

const Overtaken: FC<{ name: PartName; base: PromptsView; newest: PromptsView }> = ({
  name,
  base,
  newest,
}) => {
  const lines = changedLines(viewedPartText(base, name), viewedPartText(newest, name));
  const changed = lines.length > 0;
  return (
    <div id="overtaken" class="callout amber" role="alert">
      <p>
        <strong>Revision {newest.revision} was saved while you were editing.</strong>{' '}
        {changed
          ? 'It changed this part as follows. Your text is still in the editor.'
          : 'It left this part as it was.'}
      </p>
      {changed && <Difference lines={lines} />}
      <div class="buttons">
        <button class="button" form="editor" name="over" value={newest.revision}>
          Save mine over revision {newest.revision}
        </button>
        <button type="button" class="button" data-discard>
          Discard mine
        </button>
      </div>
    </div>
  );
};
