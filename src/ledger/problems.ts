import { oneLine } from '../domain/markdown.ts';
import { failuresBeforePassing } from '../domain/receipt.ts';
import { forgeOf, type RepositoryKey } from '../domain/repository.ts';
import { isoTime } from '../domain/time.ts';
import { pausedBatchProblems } from './batches.ts';
import { among, type Db } from './database.ts';
import { failingReplies } from './failing-replies.ts';
import { failingSchedules } from './firing-results.ts';
import { changedLogins } from './logins.ts';
import { allOutages } from './outages.ts';
import type { ProblemKind } from './schema.ts';
import { rivalProblems } from './second-steward.ts';
import { digest } from './stamps.ts';
import { forgottenProblems } from './unrecorded.ts';

/** Something about the system itself that needs the operator. */
export interface Problem {
  readonly kind: ProblemKind;
  readonly message: string;
  /** The trigger to judge again once the cause is mended. */
  readonly trigger?: string;
  /** Names it for as long as it lasts, whatever its message says, so that it is notified once. By default its key, or else its kind. */
  readonly subject?: string | undefined;
  /** Set if the message tells of this repository and of no other. */
  readonly repository?: RepositoryKey | null | undefined;
}

const skippedShownFor = 24 * 60 * 60 * 1000;

/** For the step that a ticket keeps trying. Any step's result clears it. */
export const stepProblemKey = (ticket: string): string => `delivery/${ticket}`;

/** The key names what has the problem, so that a repeat replaces it and a success clears it. */
export async function raiseProblem(db: Db, key: string, problem: Problem): Promise<void> {
  const { kind, message, subject, repository } = problem;
  await db
    .insertInto('problems')
    .values({ key, kind, message, subject, repository, at: Date.now() })
    .onConflict((conflict) => conflict.doUpdateSet({ kind, message }))
    .execute();
}

/** Makes these the only problems of a group. One that stays as it is keeps its time, and costs no write. */
export async function replaceProblems(db: Db, group: string, problems: readonly Problem[]): Promise<void> {
  const wanted = new Map(problems.map((problem) => [`${group}/${digest(problem.message)}`, problem]));
  const own = db
    .selectFrom('problems')
    .select('key')
    .where('key', '>', `${group}/`)
    .where('key', '<', `${group}/~`);
  const raised = new Set((await own.execute()).map(({ key }) => key));
  const mended = [...raised].filter((key) => !wanted.has(key));
  if (mended.length > 0) await clearProblems(db, mended);
  for (const [key, problem] of wanted) if (!raised.has(key)) await raiseProblem(db, key, problem);
}

export function clearProblem(db: Db, key: string): Promise<void> {
  return clearProblems(db, [key]);
}

export async function clearProblems(db: Db, keys: readonly string[]): Promise<void> {
  await db.deleteFrom('problems').where('key', 'in', among(keys)).execute();
}

/** At a start: what is still wrong is soon raised again. */
export async function clearRaisedProblems(db: Db): Promise<void> {
  await db.deleteFrom('problems').execute();
  await db.updateTable('sources').set({ stale_at: null }).execute();
}

/** As `status` shows them. */
export async function readProblems(db: Db): Promise<Problem[]> {
  return (await problemsWithSubjects(db)).map(({ subject, repository, ...shown }) => shown);
}

export async function problemsWithSubjects(db: Db): Promise<Problem[]> {
  const raised = await db.selectFrom('problems').selectAll().orderBy('at').execute();
  return [
    ...raised.map(({ key, at, subject, ...problem }) => ({ ...problem, subject: subject ?? key })),
    ...(await modelsDown(db)),
    ...(await pausedBatchProblems(db)),
    ...(await failingSchedules(db)),
    ...(await rivalProblems(db)),
    ...(await forgottenProblems(db)),
    ...(await changedLogins(db)),
    ...(await staleSources(db)),
    ...(await unavailableEvals(db)),
    ...(await failingReplies(db)),
    ...(await failingReceivers(db)),
    ...(await skippedItems(db)),
  ];
}

/** One problem, however many models are down. Those that share a provider fail together. */
async function modelsDown(db: Db): Promise<Problem[]> {
  const outages = await allOutages(db);
  const [first] = outages;
  if (!first) return [];
  const whose = outages.map(({ caller }) => `the ${caller.replace('runner/', 'workers on ')}`);
  const words = new Set(outages.map(({ reason }) => oneLine(reason, 500)));
  const nextTry = Math.min(...outages.map((outage) => outage.nextTry));
  const message =
    `The model of ${whose.join(' and ')} has been down or limiting since ${isoTime(first.since)}. ` +
    `Work waits, and goes on by itself. The next try is at ${isoTime(nextTry)}. The provider said: ${[...words].join(' And: ')}`;
  return [{ kind: 'modelDown', message }];
}

/** Those that say why they cannot read are among the raised problems already. */
async function staleSources(db: Db): Promise<Problem[]> {
  const stale = await db.selectFrom('sources').selectAll().where('stale_at', '<', Date.now()).execute();
  const explained = (await db.selectFrom('problems').select('key').execute()).map(({ key }) => key);
  return stale
    .map(({ name, read_at }) => ({ name: name.replace(/\/account$/, ''), read_at }))
    .filter(({ name }) => !explained.includes(`source/${name}`) && !explained.includes(`unread/${name}`))
    .map(({ name, read_at }) => ({
      kind: 'sourceNotReading',
      subject: `${forgeOf(name) ? 'unread' : 'source'}/${name}`,
      message: `Nothing has been read from ${name} since ${isoTime(read_at)}. Check that Steward and Temporal are running.`,
    }));
}

async function unavailableEvals(db: Db): Promise<Problem[]> {
  const rows = await db
    .selectFrom('evals')
    .innerJoin('triggers', 'triggers.id', 'evals.trigger')
    .select(['url', 'trigger', 'evals.reason', 'evals.repository'])
    .where('evals.state', '=', 'unavailable')
    .execute();
  return rows.map(({ url, trigger, reason, repository }) => ({
    kind: 'evalUnavailable',
    subject: `unavailable/${trigger}`,
    repository,
    trigger,
    message: `The router could not judge ${url}: ${reason ?? ''} Mend that, then run: steward reevaluate ${url}`,
  }));
}

/** Only a receiver's oldest notification is tried, so only that one has failures. */
async function failingReceivers(db: Db): Promise<Problem[]> {
  const rows = await db
    .selectFrom('notifications')
    .innerJoin('receivers', 'receivers.id', 'receiver')
    .select(['receiver', 'receivers.body', 'failures', 'reason'])
    .where('failures', '>=', failuresBeforePassing)
    .execute();
  return rows.map(({ receiver, body, failures, reason }) => ({
    kind: 'notificationFailing',
    subject: receiverSubject(receiver),
    message:
      `A notification to ${body.name} has failed ${failures} times: ${reason ?? ''} ` +
      'Steward keeps trying, and all else goes on. Mend that, or take it out of `notifications.to`.',
  }));
}

export const receiverSubject = (receiver: string): string => `receiver/${receiver}`;

async function skippedItems(db: Db): Promise<Problem[]> {
  const recent = await db
    .selectFrom('skipped')
    .select(['id', 'reason'])
    .where('at', '>', Date.now() - skippedShownFor)
    .orderBy('at', 'desc')
    .execute();
  const [newest] = recent;
  if (!newest) return [];
  const message = `Items that could not be read in the last day: ${recent.length}. The newest is ${newest.id}: ${newest.reason}`;
  return [{ kind: 'skippedItems', message }];
}
