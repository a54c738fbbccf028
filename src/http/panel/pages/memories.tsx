import type { FC } from 'hono/jsx';
import { listMemories, type MemoryView } from '../../../app/queries/memories.ts';
import { repositoryLabels } from '../../../app/queries/repositories.ts';
import { memoryLimits } from '../../../domain/memory.ts';
import { isoTime } from '../../../domain/time.ts';
import { proposedMemories } from '../../../ledger/memories.ts';
import { pageIn } from '../parameters.ts';
import { Empty, Heading, Row, Section } from '../parts/blocks.tsx';
import { Action, Field, Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import type { NeedSource } from '../parts/needs.tsx';
import { RepositoryPicker, type RepositoryScope } from '../parts/repository-filter.tsx';
import { Ago, Badge, figure, Outside, TicketLink, Written } from '../parts/text.tsx';

export async function memoriesPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const { items, next } = await listMemories(db, pageIn(c), scope.keys);
  const body = (
    <>
      <Heading
        title="Notes"
        about="What the router and the workers follow in a repository. No note widens a mandate."
      >
        {scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}
      </Heading>
      {items.length > 0 ? (
        <ul class="card">
          {items.map((memory) => (
            <MemoryRow {...memory} withRepository={scope.areSeveral} />
          ))}
        </ul>
      ) : (
        <Empty title="No notes yet">
          Add one below, or mention Steward in a thread with <code>remember: TEXT</code>.
        </Empty>
      )}
      <Pager c={c} next={next} />
      <Section title="Add a note">
        <NewMemory scope={scope} />
      </Section>
    </>
  );
  return { title: 'Notes', body };
}

const NoteActions: FC<{ id: string; isProposed: boolean }> = ({ id, isProposed }) => (
  <div class="buttons">
    {isProposed && <Action to={`/memories/${id}/approve`}>Approve {id}</Action>}
    <Action to={`/memories/${id}/forget`} look="danger" confirm={`Forget ${id}?`}>
      Forget {id}
    </Action>
  </div>
);

const MemoryRow: FC<MemoryView & { withRepository: boolean }> = (memory) => {
  const { id, state, text, who, url, chat, ticket, at } = memory;
  const isProposed = state === 'proposed';
  return (
    <Row
      id={id}
      badge={<Badge state={isProposed ? state : 'in force'} />}
      repository={memory.withRepository && memory.repository}
      meta={<Ago at={at} />}
      action={<NoteActions id={id} isProposed={isProposed} />}
    >
      <Written text={text} />
      <p class="detail">
        {id}
        {ticket && (
          <>
            , proposed by <TicketLink id={ticket} />
          </>
        )}
        {who && (
          <>
            , {ticket ? 'approved by' : 'from'} <Outside url={url}>{who}</Outside>
          </>
        )}
        {chat && ', shown only in its chat'}
      </p>
    </Row>
  );
};

const NewMemory: FC<{ scope: RepositoryScope }> = ({ scope }) => (
  <form id="new-note" method="post" action="/memories" class="form card padded">
    {scope.areSeveral && (
      <Field label="Repository">
        <input
          id="where"
          name="repository"
          list="repositories"
          value={scope.written}
          autocapitalize="off"
          spellcheck={false}
          required
        />
      </Field>
    )}
    <Field
      label="Note"
      hint={`Up to ${figure(memoryLimits.length)} characters. Whoever can read the repository may be shown it. What the whole team should see belongs in AGENTS.md.`}
    >
      <textarea id="text" name="text" rows={3} dir="auto" required></textarea>
    </Field>
    <div class="buttons">
      <button class="button primary">Add the note</button>
    </div>
  </form>
);

export const proposedNotes: NeedSource = {
  title: 'Proposed notes',
  path: '/memories',
  count: async (db, repositories) => (await proposedMemories(db, repositories)).length,
  async first(db, repositories, limit) {
    const label = await repositoryLabels(db);
    return (await proposedMemories(db, repositories))
      .slice(0, limit)
      .map(({ id, text, ticket, repository, at }) => ({
        id,
        state: 'proposed',
        title: ticket ? `${ticket} wants this remembered` : id,
        path: `/memories#${id}`,
        detail: text,
        repository: label(repository),
        since: isoTime(at),
        action: <NoteActions id={id} isProposed />,
      }));
  },
};
