import type { Control } from '../activities/control.ts';
import { pollOnce, staleAfter } from '../activities/polling.ts';
import { messageOf } from '../domain/message-of.ts';
import { SetupError } from '../domain/setup-error.ts';
import type { Bell } from '../intake/source.ts';
import { clearProblem, raiseProblem } from '../ledger/problems.ts';
import { expectReadBy, readPosition } from '../ledger/triggers.ts';
import type { StandingWorkflows } from './standing-workflows.ts';

/** A source's first poll reads no history, so only what is written after it will be seen. */
export async function takeFirstPositions(control: Control, signal: AbortSignal): Promise<void> {
  const { db } = control.ledger;
  for (const source of control.sources.values()) {
    if (!Number.isFinite(source.pollInterval)) continue;
    await expectReadBy(db, source.name, staleAfter(source, Date.now()));
    if (await readPosition(db, source.name)) continue;
    await pollOnce(control, source, { key: 'first', readsHints: false, signal }).catch((error: unknown) => {
      // Any other source's trouble shows as a problem at its next poll, and the repository's work goes on.
      if (source !== control.forge) return;
      const reason = control.redact(messageOf(error));
      throw new SetupError('machine', `Cannot read from ${source.name}: ${reason} Run \`steward doctor\`.`);
    });
  }
}

export function bellOf(source: string, { ledger, redact, log }: Control, standing: StandingWorkflows): Bell {
  const key = `listener/${source}`;
  return {
    ring: (hint) => standing.ring(source, hint),
    trouble(message) {
      if (message) log.warn(redact(message));
      const noting = message
        ? raiseProblem(ledger.db, key, { kind: 'sourceFailing', message: redact(message) })
        : clearProblem(ledger.db, key);
      noting.catch((error: unknown) => log.warn(`Could not record a problem: ${messageOf(error)}`));
    },
  };
}
