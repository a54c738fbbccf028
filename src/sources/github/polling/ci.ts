import { z } from 'zod';
import type { Thread } from '../../../domain/thread.ts';
import type { CiFailure } from '../../../domain/trigger.ts';
import { type Check, ciVerdict, isBusy } from '../checks.ts';
import { jobLog, logTail } from '../job-log.ts';
import { isoOf, type Pull, threadOf } from '../payloads.ts';
import { commitThread } from '../threads.ts';
import { fingerprint } from './cursor.ts';
import type { Pass } from './pass.ts';

/** Stands for the default branch among the numbers of threads. */
export const defaultBranch = 0;

/** Checks that have run for longer than this many seconds are left to the rotation. */
const patience = 3600;
/** A matrix can fail dozens of times in the same way. */
const mostLogs = 5;

/** A result is never dated before the pull request's last change, so that it follows the news of its head. */
export function readPullCi(pass: Pass, pull: Pull): Promise<void> {
  return readCi(pass, pull.number, threadOf(pull), pull.head.sha, pull.updated_at);
}

export async function readDefaultBranchCi(pass: Pass): Promise<void> {
  const repository = await pass.client.readRepository(pass.reading);
  const path = `commits/${encodeURIComponent(repository.default_branch)}/status`;
  const { sha } = await pass.client.get(z.object({ sha: z.string() }), path, pass.reading);
  await readCi(pass, defaultBranch, commitThread(repository, sha), sha);
}

async function readCi(
  pass: Pass,
  number: number,
  thread: Thread,
  commit: string,
  notBefore = 0,
): Promise<void> {
  const { checks, options } = pass.connection;
  const found = await checks.on(commit, pass.reading);
  const { now } = pass.client;
  const at = found.reduce((latest, check) => Math.max(latest, check.at), 0);
  if (isBusy(found, now, options.ciSettle) && now < at + patience) pass.unsettled.add(number);

  const verdict = ciVerdict(found, now, pass.isFirst ? 0 : options.ciSettle);
  const onDefaultBranch = number === defaultBranch;
  if (verdict === 'none' || verdict === 'pending' || (onDefaultBranch && at < pass.start)) return;

  // Named for the runs that decide it: a re-run that fails is news, and a further check that passes is not.
  const failed = found.filter(({ state }) => state === 'failed');
  const runs = (verdict === 'failed' ? failed : found).map(({ run }) => run).sort();
  const id = `github:ci:${number}:${commit}:${fingerprint(runs)}`;
  if (!(await pass.isNew(id))) return;

  const failures = await failuresOf(pass, failed, thread.url);
  pass.threads.set(thread.id, thread);
  await pass.add({
    kind: 'ci',
    id,
    thread: thread.id,
    url: thread.url,
    at: isoOf(Math.max(at, notBefore)),
    commit,
    onDefaultBranch,
    failures,
  });
}

async function failuresOf(pass: Pass, failed: readonly Check[], threadUrl: string): Promise<CiFailure[]> {
  const { client, checks, options } = pass.connection;
  const failures: CiFailure[] = [];
  let logs = 0;
  for (const check of failed) {
    for (const { name, url, job, description } of await checks.failedJobs(check, pass.reading)) {
      const hasLog = job !== undefined && logs++ < mostLogs;
      const log = hasLog ? await jobLog(client, job, options.requestTimeout, pass.request.signal) : undefined;
      failures.push({ name, url: url || threadUrl, log: log || logTail(description) });
    }
  }
  return failures;
}
