import { addPrompts, newestPrompts, type PromptRevision } from '../../ledger/prompts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { partNamed, revisionNamed } from '../queries/prompts.ts';
import { Refusal } from '../queries/refusal.ts';
import { type Operator, recordedText } from './operator.ts';

// Each gives the new revision. A base that is no longer the newest is a `conflict`.

export async function savePrompt(
  operator: Operator,
  part: string,
  text: string,
  base: number,
): Promise<number> {
  const name = partNamed(part);
  const saved = `${recordedText(operator, 'prompt', text)}\n`;
  return operator.ledger.transact(async (tx) => {
    const { parts } = await newestPrompts(tx.db);
    return add(tx, base, { ...parts, [name]: saved }, `Saved ${name}`);
  });
}

/** Puts a part back to its default, which for a team section is nothing. */
export async function resetPrompt({ ledger }: Operator, part: string, base: number): Promise<number> {
  const name = partNamed(part);
  return ledger.transact(async (tx) => {
    const others = Object.entries((await newestPrompts(tx.db)).parts).filter(([key]) => key !== name);
    return add(tx, base, Object.fromEntries(others), `Reset ${name}`);
  });
}

/** Copies an earlier revision into a new one, so nothing is lost even without a base. */
export function restorePrompts({ ledger }: Operator, revision: number, base?: number): Promise<number> {
  return ledger.transact(async (tx) => {
    const { parts } = await revisionNamed(tx.db, revision);
    return add(tx, base ?? (await newestPrompts(tx.db)).revision, parts, `Restored revision ${revision}`);
  });
}

async function add(tx: Tx, base: number, parts: PromptRevision['parts'], summary: string): Promise<number> {
  const added = await addPrompts(tx, base, parts, summary);
  if (added !== undefined) return added;
  const newest = await newestPrompts(tx.db);
  throw new Refusal(
    'conflict',
    `Nothing was saved: the base is revision ${base}, but the newest is ${newest.revision} (${newest.summary}). ` +
      `Read that one, then save again with ${newest.revision} as the base.`,
  );
}
