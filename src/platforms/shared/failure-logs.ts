import type { CiFailure } from '../../domain/trigger.ts';
import { withoutTerminalCodes } from '../../intake/terminal-codes.ts';
import { isRateLimit } from '../source-error.ts';
import type { Check } from './checks.ts';
import type { ForgeConnection, Reading } from './connection.ts';

/** A matrix can fail dozens of times in the same way. */
const mostLogs = 5;

export async function readFailureLogs(
  connection: ForgeConnection,
  reading: Reading,
  failed: readonly Check[],
  commit: string,
  threadUrl: string,
): Promise<CiFailure[]> {
  const { checks } = connection;
  const failures: CiFailure[] = [];
  let logs = 0;
  for (const check of failed) {
    for (const one of (await checks.failedJobs?.(check, reading)) ?? [check]) {
      const { name, url, job, description } = one;
      const hasLog = job !== undefined && logs++ < mostLogs;
      const log = hasLog ? await jobLog(connection, reading, { ...one, job }, commit) : undefined;
      failures.push({ name, url: url || threadUrl, log: log || logTail(description) });
    }
  }
  return failures;
}

const tailLength = 4000;
const searchedBytes = 256 * 1024;

/** The end of an Actions job's log, or nothing if it cannot be had: the failure is worth telling without it. */
async function jobLog(
  connection: ForgeConnection,
  { signal }: Reading,
  check: Check & { readonly job: number },
  commit: string,
): Promise<string | undefined> {
  try {
    const deadline = AbortSignal.timeout(connection.options.requestTimeout);
    const response = await connection.checks.openLog(
      check,
      commit,
      AbortSignal.any([signal ?? deadline, deadline]),
    );
    const end = await readLogEnd(response?.body ?? [], deadline);
    return response?.ok ? logTail(end) : undefined;
  } catch (error) {
    signal?.throwIfAborted();
    if (isRateLimit(error)) throw error;
    return undefined;
  }
}

/** A log may be of any size, so only its last chunks are kept, and only those are decoded. */
async function readLogEnd(
  body: AsyncIterable<Uint8Array> | readonly Uint8Array[],
  deadline: AbortSignal,
): Promise<string> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body) {
    deadline.throwIfAborted();
    chunks.push(chunk);
    length += chunk.length;
    while (length - (chunks[0]?.length ?? 0) >= searchedBytes) length -= chunks.shift()?.length ?? 0;
  }
  return new TextDecoder().decode(Buffer.concat(chunks).subarray(-searchedBytes));
}

/** Ends at the last error, since what follows it is the runner tidying up. */
export function logTail(log: string): string {
  const lines = log.split(/\r?\n/).map((line) => line.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/, ''));
  const lastError = lines.findLastIndex((line) => line.startsWith('##[error]'));
  const kept = lines
    .slice(0, lastError >= 0 ? lastError + 1 : undefined)
    .join('\n')
    .trimEnd();
  const plain = withoutTerminalCodes(kept.slice(-8 * tailLength));
  return plain.length > tailLength
    ? plain.slice(-tailLength).replace(/^.{0,200}\n|^[\uDC00-\uDFFF]/, '')
    : plain;
}
