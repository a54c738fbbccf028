import { withoutTerminalCodes } from '../../intake/terminal-codes.ts';
import { isRateLimit } from '../source-error.ts';
import type { Client } from './client.ts';

const tailLength = 4000;
const searchedLength = 256 * 1024;

/** The end of an Actions job's log, or nothing if it cannot be had: the failure is worth telling without it. */
export async function jobLog(
  client: Client,
  job: number,
  timeout: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  try {
    const address = await client.locate(`actions/jobs/${job}/logs`, { signal });
    // The address is signed and on another host, which must not get the token.
    const deadline = AbortSignal.timeout(timeout);
    const response = await client.fetch(address, { signal: AbortSignal.any([signal, deadline]) });
    let end = '';
    for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      deadline.throwIfAborted();
      end = (end + chunk).slice(-searchedLength);
    }
    return response.ok ? logTail(end) : undefined;
  } catch (error) {
    signal.throwIfAborted();
    if (isRateLimit(error)) throw error;
    return undefined;
  }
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
