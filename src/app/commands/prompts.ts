import { isDeepStrictEqual } from 'node:util';
import type { Act, Actor } from '../../domain/audit.ts';
import { recordAct } from '../../ledger/audit.ts';
import { addPrompts, newestPrompts, type PromptRevision } from '../../ledger/prompts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { part as partAsRead } from '../../prompts/parts.ts';
import { partNamed, revisionNamed } from '../queries/prompts.ts';
import { Refusal } from '../queries/refusal.ts';
import { type Operator, recordedText } from './operator.ts';

// A base that is no longer the newest is a `conflict`, unless the newest already is what was asked for.

export interface Revised {
  /** The one in force now. */
  readonly revision: number;
  /** False where nothing would have changed, and so no revision was made. */
  readonly saved: boolean;
}

export function revisedInWords({ revision, saved }: Revised): string {
  return saved
    ? `Saved as revision ${revision}. The next Eval or turn uses it.`
    : `Nothing changed, so revision ${revision} stays in force.`;
}

export async function savePrompt(
  operator: Operator,
  part: string,
  text: string,
  base: number,
): Promise<Revised> {
  const name = partNamed(part);
  const written = recordedText(operator, 'prompt', text);
  return operator.ledger.transact(async (tx) => {
    const { revision, parts } = await newestPrompts(tx.db);
    // Stored as the team's own, an untouched default would miss the changes of later releases.
    if (written === partAsRead(parts, name)) return { revision, saved: false };
    return add(tx, base, { ...parts, [name]: `${written}\n` }, `Saved ${name}`, operator.actor, {
      action: 'prompt.save',
      subject: name,
    });
  });
}

/** Puts a part back to its default, which for a team section is nothing. */
export async function resetPrompt({ ledger, actor }: Operator, part: string, base: number): Promise<Revised> {
  const name = partNamed(part);
  return ledger.transact(async (tx) => {
    const others = Object.entries((await newestPrompts(tx.db)).parts).filter(([key]) => key !== name);
    return add(tx, base, Object.fromEntries(others), `Reset ${name}`, actor, {
      action: 'prompt.reset',
      subject: name,
    });
  });
}

/** Copies an earlier revision into a new one, so nothing is lost even without a base. */
export function restorePrompts(
  { ledger, actor }: Operator,
  revision: number,
  base?: number,
): Promise<Revised> {
  return ledger.transact(async (tx) => {
    const { parts } = await revisionNamed(tx.db, revision);
    return add(
      tx,
      base ?? (await newestPrompts(tx.db)).revision,
      parts,
      `Restored revision ${revision}`,
      actor,
      { action: 'prompt.restore' },
    );
  });
}

async function add(
  tx: Tx,
  base: number,
  parts: PromptRevision['parts'],
  summary: string,
  actor: Actor,
  act: Act,
): Promise<Revised> {
  const newest = await newestPrompts(tx.db);
  if (isDeepStrictEqual(parts, newest.parts)) return { revision: newest.revision, saved: false };
  const revision = await addPrompts(tx, base, parts, summary);
  if (revision !== undefined) {
    await recordAct(tx, actor, { ...act, detail: `${summary}, as revision ${revision}.` });
    return { revision, saved: true };
  }
  throw new Refusal(
    'conflict',
    `Nothing was saved: the base is revision ${base}, but the newest is ${newest.revision} (${newest.summary}). ` +
      `Read that one, then save again with ${newest.revision} as the base.`,
  );
}
