import type { Mandate } from '../../domain/mandate.ts';
import { oneLine } from '../../domain/markdown.ts';
import { messageOf } from '../../domain/message-of.ts';
import type { Person, Standing } from '../../domain/person.ts';
import { type RepositoryKey, repositoryOf } from '../../domain/repository.ts';
import { sourceOf, type ThreadId } from '../../domain/thread.ts';
import type { Db } from '../../ledger/database.ts';
import { nextEval } from '../../ledger/evals.ts';
import { policyInForce, type PolicyVersion } from '../../ledger/policies.ts';
import { isUnserved } from '../../ledger/repositories.ts';
import { takesRequests } from '../../ledger/second-steward.ts';
import { policyOnThread, threadRepository } from '../../ledger/thread-repositories.ts';
import { findTicket, readMandate, subscriberIds } from '../../ledger/tickets.ts';
import { takeThreadWakes, type Tx } from '../../ledger/transaction.ts';
import {
  deferTrigger,
  nextTriggerDue,
  readTrigger,
  type TriggerRow,
  untreatedTriggers,
} from '../../ledger/triggers.ts';
import { returningTicketOn } from '../../ledger/unrecorded.ts';
import { type Lookup, needsLookup, personKey, triggerSender, type Standings } from '../access/standings.ts';
import type { AppContext } from '../context.ts';
import { waitAskedBy } from '../failures.ts';
import { repositoriesInReach } from '../memory/requests.ts';
import { alteredPlans, plansToReread } from './altered-plans.ts';
import { type DispatchRound, dispatchTrigger } from './dispatch-trigger.ts';

const batchSize = 200;

/** What a thread's workflow has left to do. */
export interface ThreadAgenda {
  /** Milliseconds until a trigger is due, if any is untreated. */
  readonly dueIn: number | null;
  readonly next?: { readonly eval: number; readonly summary: string };
}

/** Gives a batch of the thread's triggers their dispositions. */
export async function routeThread(
  app: AppContext,
  standings: Standings,
  thread: ThreadId,
): Promise<ThreadAgenda> {
  await routeBatch(app, standings, thread, await dueBatch(app.ledger.db, thread));
  return readThreadAgenda(app.ledger.db, thread);
}

/** The same, where the policy alone says who every sender is and no plan must be read again. Otherwise it does nothing. */
export async function routeKnownSenders(
  app: AppContext,
  standings: Standings,
  thread: ThreadId,
): Promise<ThreadAgenda | undefined> {
  const batch = await dueBatch(app.ledger.db, thread);
  if (batch?.people.some((person) => needsLookup(batch.version.policy, person))) return undefined;
  for (const row of batch?.rows ?? []) if ((await plansToReread(app, row)).length > 0) return undefined;
  await routeBatch(app, standings, thread, batch);
  return readThreadAgenda(app.ledger.db, thread);
}

async function readThreadAgenda(db: Db, thread: ThreadId): Promise<ThreadAgenda> {
  if (await isUnserved(db, repositoryOf(thread))) return { dueIn: null };
  const due = await nextTriggerDue(db, thread);
  const dueIn = due === null ? null : Math.max(0, due - Date.now());
  const next = await nextEval(db, thread);
  if (!next || !(await takesRequests(db, next.repository))) return { dueIn };
  const { body } = await readTrigger(db, next.trigger);
  const what = body.kind === 'message' ? `${body.sender.login}: ${body.text}` : 'a CI failure';
  return { dueIn, next: { eval: next.id, summary: oneLine(`Judge ${what}`, 120) } };
}

interface DueBatch {
  readonly rows: readonly TriggerRow[];
  readonly people: readonly Person[];
  readonly repository: RepositoryKey | undefined;
  readonly version: PolicyVersion;
}

async function dueBatch(db: Db, thread: ThreadId): Promise<DueBatch | undefined> {
  // What is still to be read may show that these were answered.
  if (await isUnserved(db, repositoryOf(thread))) return undefined;
  const rows = await dueTriggers(db, thread);
  if (rows.length === 0) return undefined;
  const repository = await threadRepository(db, thread);
  const version = await policyOnThread(db, thread);
  return {
    rows,
    repository,
    version,
    people: [...rows.map(senderOfRow), ...(await endedRequesters(db, thread, rows))],
  };
}

async function routeBatch(
  app: AppContext,
  standings: Standings,
  thread: ThreadId,
  batch: DueBatch | undefined,
): Promise<void> {
  if (!batch) return;
  const { ledger } = app;
  const { rows, people, repository, version } = batch;
  const lookups = await standings.of(people, repository, version);
  const { sources } = app.repositories.ofThread(thread) ?? app;
  const handles = sources.get(sourceOf(thread))?.handles ?? [];
  const forge =
    repository && !(await isUnserved(ledger.db, repository))
      ? app.repositories.of(repository).forge
      : undefined;
  const asked = new Map<string, SourceAnswers>();
  for (const row of rows.filter((each) => known(lookups, senderOfRow(each)) === 'allowed'))
    asked.set(row.id, await askSource(app, row, handles));

  await ledger.transact(async (tx) => {
    if ((await policyInForce(tx.db)).version !== version.version) return;
    const returning = await returningTicketOn(tx.db, thread);
    for (const { id } of rows) {
      // An Eval or a command has given the thread its repository meanwhile, whose own policy must judge these people.
      if (!repository && (await threadRepository(tx.db, thread))) return;
      const row = await readTrigger(tx.db, id);
      if (row.state === 'treated') continue;
      // Routed now, a stop would find no ticket, and a request would give the branch to a second one.
      if (returning) {
        await defer(app, tx, row, `${returning} to be taken up again`, 'The ledger had forgotten it.');
        continue;
      }
      const answers = asked.get(id) ?? { alteredPlans: new Set<string>(), inReach: [] };
      if ('failure' in answers) {
        await defer(app, tx, row, `${sourceOf(thread)} ${answers.awaited}`, answers.failure);
        continue;
      }
      const unknown = await dispatchTrigger(tx, row, {
        ...version,
        handles,
        forge,
        ...answers,
        standing: (who) => known(lookups, who),
      });
      if (!unknown) continue;
      const lookup = lookups.get(personKey(unknown));
      // Nobody asked about this person, since their ticket has only just ended. The next batch will.
      if (!lookup) return;
      const awaited = `${unknown.source} to say whether ${unknown.login} is allowed`;
      if ('failure' in lookup) await defer(app, tx, row, awaited, lookup.failure);
    }
    // The caller gets the thread's agenda next. A signal would only make it ask again.
    takeThreadWakes(tx, (id) => id === thread);
  });
}

type SourceAnswers =
  Pick<DispatchRound, 'alteredPlans' | 'inReach'> | { readonly awaited: string; readonly failure: unknown };

/** What an allowed person's command needs to know of its source. Any other message costs no request. */
async function askSource(
  app: AppContext,
  row: TriggerRow,
  handles: readonly string[],
): Promise<SourceAnswers> {
  let awaited = 'to show the plan as it stands';
  try {
    const altered = await alteredPlans(app, row);
    awaited = 'to say where its sender is allowed';
    return { alteredPlans: altered, inReach: await repositoriesInReach(app, row.body, handles) };
  } catch (failure) {
    return { awaited, failure };
  }
}

const senderOfRow = ({ body, thread }: TriggerRow): Person => triggerSender(body, sourceOf(thread));

/** A sender's deferred messages come along with their next one, so that one person's words keep their order. */
async function dueTriggers(db: Db, thread: ThreadId): Promise<TriggerRow[]> {
  const due = await untreatedTriggers(db, thread, Date.now(), batchSize);
  if (due.length === 0) return [];
  const senders = new Set(due.map((row) => personKey(senderOfRow(row))));
  const ids = new Set(due.map((row) => row.id));
  const last = due.at(-1)?.seq ?? 0;
  const deferred = (await untreatedTriggers(db, thread, Number.MAX_SAFE_INTEGER, batchSize)).filter(
    (row) => !ids.has(row.id) && row.seq < last && senders.has(personKey(senderOfRow(row))),
  );
  return [...deferred, ...due].sort((a, b) => a.seq - b.seq);
}

/** A ticket resumes only if today's policy would still admit its request. */
async function endedRequesters(db: Db, thread: ThreadId, rows: readonly TriggerRow[]): Promise<Person[]> {
  const mayResume = ({ body }: TriggerRow): boolean =>
    body.kind === 'message' || (body.kind === 'pull' && body.state === 'open');
  if (!rows.some(mayResume)) return [];
  const mandates: Mandate[] = [];
  for (const id of [...(await subscriberIds(db, thread)), ...rows.flatMap((row) => row.recipient ?? [])]) {
    if ((await findTicket(db, id))?.outcome) mandates.push(await readMandate(db, id));
  }
  return mandates.map((mandate) => mandate.requester);
}

function known(lookups: ReadonlyMap<string, Lookup>, person: Person): Standing | undefined {
  const lookup = lookups.get(personKey(person));
  return lookup && 'standing' in lookup ? lookup.standing : undefined;
}

function defer(
  { redact }: AppContext,
  tx: Tx,
  row: TriggerRow,
  awaited: string,
  failure: unknown,
): Promise<void> {
  const backOff = Math.min(30_000, Math.max(1000, (tx.now - row.at) / 4));
  const reason = `Waiting for ${awaited}: ${messageOf(failure)}`;
  return deferTrigger(tx, row.id, Math.ceil(tx.now + (waitAskedBy(failure) ?? backOff)), redact(reason));
}
