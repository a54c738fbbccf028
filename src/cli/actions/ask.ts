import { setTimeout as sleep } from 'node:timers/promises';
import { createRequest, getRequest } from '../../app/operations/requests.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import type { RequestProgress } from '../../app/queries/requests.ts';
import { isPattern } from '../../domain/repository.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { type BatchFlags, refuseBudget } from '../batch-flags.ts';
import { type Call, withSteward } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { blocks, fields } from '../layout.ts';
import { printRecord, withProgress } from '../terminal.ts';
import { startBatch } from './batches.ts';

type Asked = Omit<RequestProgress, 'id' | 'heldUp'>;

export function ask(flags: BatchFlags & { wait: boolean }, text: string[]): Promise<void> {
  if (flags.repository && isPattern(flags.repository))
    return startBatch(flags, flags.repository, text.join(' '));
  refuseBudget(flags);
  return withSteward(flags, async (call) =>
    report(flags, call, await call(createRequest, { text: text.join(' '), repository: flags.repository })),
  );
}

/** Prints what became of a request. */
export async function report(
  flags: Flags & { wait: boolean },
  call: Call,
  made: RequestProgress,
): Promise<void> {
  const { id, heldUp, ...asked } = flags.wait
    ? await withProgress('Waiting for the decision', () => decided(call, made))
    : made;
  printRecord(flags, asked, describe);
  if (asked.decision === 'unavailable') {
    throw new Refusal(
      'conflict',
      `The router could not judge it. Mend that, then run: steward reevaluate ${asked.url}`,
    );
  }
}

async function decided(call: Call, made: RequestProgress): Promise<RequestProgress> {
  let progress = made;
  while (progress.decision === null && !progress.heldUp) {
    await sleep(100);
    progress = await call(getRequest, { request: made.id }).catch((error: unknown) => {
      if (!(error instanceof SetupError)) throw error;
      throw new SetupError(error.about, `${error.message} The request is kept, as ${made.url}`);
    });
  }
  const { heldUp } = progress;
  if (heldUp?.cause === 'stopped') throw new Refusal('conflict', heldUp.reason);
  return heldUp ? { ...progress, reason: heldUp.reason } : progress;
}

function describe({ url, decision, reason, ticket, replies }: Asked): string {
  if (decision === null) return ['Asked.', reason, `See: steward explain ${url}`].filter(Boolean).join(' ');
  return blocks(
    fields({ Decision: decision, Reason: reason, Follow: ticket && `steward show ${ticket}` }),
    ...replies,
  );
}
