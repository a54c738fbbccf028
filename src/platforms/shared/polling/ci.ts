import { z } from 'zod';
import type { Thread } from '../../../domain/thread.ts';
import { type Check, ciVerdict, isBusy } from '../checks.ts';
import { readFailureLogs } from '../failure-logs.ts';
import { nothingOn } from '../forge-error.ts';
import { type PullPayload, toIso, toThread } from '../items.ts';
import { commitThread } from '../threads.ts';
import { sinceReopening } from './changes.ts';
import { fingerprint } from './cursor.ts';
import type { ForgePoll } from './forge-poll.ts';

/** Stands for the default branch among the numbers of threads. */
export const defaultBranch = 0;

/** Checks that have run for longer than this many seconds are left to the rotation. */
const watchSeconds = 3600;
/** A failure waits for other checks this many times `ciSettle`. */
const settlesPerFailure = 12;

/** A result is never dated before the pull request's last change, so that it follows the news of its head. */
export function readPullCi(context: ForgePoll, pull: PullPayload, isRoutine = false): Promise<void> {
  return readCi(context, pull.number, toThread(context.ids, pull), pull.head.sha, {
    notBefore: pull.updated_at,
    isRoutine,
  });
}

export async function readDefaultBranchCi(context: ForgePoll): Promise<void> {
  const repository = await context.client.readRepository(context.reading);
  const path = `commits/${encodeURIComponent(repository.default_branch)}/status`;
  // An empty repository has no head, and Gitea names none until it has a status.
  const head = await context.client
    .get(z.object({ sha: z.string() }), path, context.reading)
    .catch(nothingOn(404, 409));
  if (head?.sha) await readCi(context, defaultBranch, commitThread(context.client, head.sha), head.sha);
}

async function readCi(
  context: ForgePoll,
  number: number,
  thread: Thread,
  commit: string,
  { notBefore = 0, isRoutine = false }: { notBefore?: number; isRoutine?: boolean } = {},
): Promise<void> {
  const { checks, options } = context.connection;
  const onDefaultBranch = number === defaultBranch;
  const found = await checks.on(commit, { ...context.reading, onDefaultBranch, isRoutine });
  const { now } = context.client;
  const at = found.reduce((latest, check) => Math.max(latest, check.at), 0);
  if (isBusy(found, now, options.ciSettle) && now < at + watchSeconds) context.unsettled.add(number);
  if (onDefaultBranch && at < context.start) return;

  const failed = found.filter(({ state }) => state === 'failed');
  const followed = context.followed.get(number) ?? { reopenings: 0, told: [] };
  if (!isDue(context, found, failed, new Set(followed.told))) return;

  // Named for the runs that decide it: a re-run that fails is news, and a further check that passes is not.
  const runs = (failed.length > 0 ? failed : found).map(({ run }) => run).sort();
  const id = context.ids.of(`ci:${number}:${commit}:${fingerprint(runs)}${sinceReopening(context, number)}`);
  if (await context.isNew(id)) {
    const failures = await readFailureLogs(context.connection, context.reading, failed, commit, thread.url);
    context.threads.set(thread.id, thread);
    const result = { commit, onDefaultBranch, failures, at: toIso(Math.max(at, notBefore)) };
    await context.add({ kind: 'ci', id, thread: thread.id, url: thread.url, ...result });
  }
  context.followed.set(number, { ...followed, told: failed.map(({ run }) => fingerprint(run)) });
}

/** A failure waits for the other checks, so that one turn mends them all. But some never end, so not for long. */
function isDue(
  context: ForgePoll,
  found: readonly Check[],
  failed: readonly Check[],
  told: ReadonlySet<string>,
): boolean {
  const { now } = context.client;
  const ciSettle = context.isFirst ? 0 : context.connection.options.ciSettle;
  const verdict = ciVerdict(found, now, ciSettle);
  if (verdict === 'passed') return true;
  const wait = settlesPerFailure * ciSettle;
  return failed.some(
    ({ run, at }) =>
      !told.has(fingerprint(run)) && (verdict === 'failed' || Math.max(0, now - at) * 1000 >= wait),
  );
}
