import { setTimeout as sleep } from 'node:timers/promises';
import * as asking from '../../app/commands/ask.ts';
import { explain } from '../../app/queries/decisions.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { repliesOn } from '../../app/queries/replies.ts';
import { oneRepository } from '../../app/queries/repositories.ts';
import { isRunning } from '../../config/state-lock.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Db } from '../../ledger/database.ts';
import { evalsOf } from '../../ledger/evals.ts';
import { isPaused } from '../../ledger/facts.ts';
import { untreatedTriggers } from '../../ledger/triggers.ts';
import type { Flags } from '../commands/options.ts';
import { blocks, fields } from '../layout.ts';
import { whileRunning } from '../open-operator.ts';
import { printRecord, withProgress } from '../terminal.ts';

interface Asked {
  readonly url: string;
  /** Null while it has not been judged. */
  readonly decision: string | null;
  readonly reason: string | null;
  readonly ticket: string | null;
  readonly replies: string[];
}

export function ask(flags: Flags & { wait: boolean }, text: string[]): Promise<void> {
  return whileRunning(flags, async (operator, { stateDir }) => {
    const { db } = operator.ledger;
    const repository = flags.repository === undefined ? undefined : await aimedAt(db, flags.repository);
    await report(flags, db, stateDir, await asking.ask(operator, text.join(' '), repository));
  });
}

async function aimedAt(db: Db, written: string): Promise<RepositoryKey> {
  const { key, name, state } = await oneRepository(db, written, 'a request goes to one repository');
  if (state === 'served') return key;
  if (state === 'unread')
    throw new Refusal(
      'conflict',
      `${name} cannot be read at the moment. Ask again later. See: steward status`,
    );
  const cause = state === 'archived' ? 'is archived' : 'is no longer served';
  throw new Refusal('conflict', `${name} ${cause}, so Steward can do no work there. See: steward status`);
}

/** Prints what became of a request. */
export async function report(
  flags: Flags & { wait: boolean },
  db: Db,
  stateDir: string,
  message: Message,
): Promise<void> {
  const asked = flags.wait
    ? await withProgress('Waiting for the decision', () => decided(db, stateDir, message))
    : await readProgress(db, message);
  printRecord(flags, asked, describe);
  if (asked.decision === 'unavailable') {
    throw new Refusal(
      'conflict',
      `The router could not judge it. Mend that, then run: steward reevaluate ${asked.url}`,
    );
  }
}

async function decided(db: Db, stateDir: string, message: Message): Promise<Asked> {
  for (;;) {
    const asked = await readProgress(db, message);
    if (asked.decision !== null) return asked;
    if (await isPaused(db))
      return { ...asked, reason: 'Steward is paused, so it waits for `steward resume`.' };
    const waiting = (await evalsOf(db, message.id)).find((row) => row.state === 'pending' && row.waits_for);
    if (waiting) return { ...asked, reason: waiting.reason };
    if (!isRunning(stateDir)) {
      throw new Refusal(
        'conflict',
        `Steward has stopped. The request is kept for its next start, as ${message.url}`,
      );
    }
    await sleep(100);
  }
}

async function readProgress(db: Db, { id, url, thread }: Message): Promise<Asked> {
  // An answer to Steward's question has the request judged again, which outdates the decision to ask.
  const isUntreated = (await untreatedTriggers(db, thread, Number.MAX_SAFE_INTEGER, 2)).some(
    (row) => row.id !== id,
  );
  const [trigger] = await explain(db, id);
  const isOwed = isUntreated || trigger?.evals.at(-1)?.decision === 'pending';
  const judged = isOwed ? undefined : trigger?.evals.findLast(({ decision }) => decision !== 'void');
  return {
    url,
    decision: judged?.decision ?? (trigger?.disposition === 'filtered' ? 'filtered' : null),
    reason: judged?.reason ?? (trigger?.disposition === 'filtered' ? trigger.reason : null),
    ticket: judged?.ticket ?? null,
    replies: (await repliesOn(db, thread)).map((reply) => reply.text),
  };
}

function describe({ url, decision, reason, ticket, replies }: Asked): string {
  if (decision === null) return ['Asked.', reason, `See: steward explain ${url}`].filter(Boolean).join(' ');
  return blocks(
    fields({ Decision: decision, Reason: reason, Follow: ticket && `steward show ${ticket}` }),
    ...replies,
  );
}
