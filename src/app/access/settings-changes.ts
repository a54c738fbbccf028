// The audit trail's entries for what a saved settings file changes. Steward cannot see who saved it.
import { operatorBy } from '../../domain/audit.ts';
import type { Budgets } from '../../domain/budgets.ts';
import { recordAct } from '../../ledger/audit.ts';
import type { FileBudgets } from '../../ledger/budgets.ts';
import { readFact, writeFact } from '../../ledger/facts.ts';
import { addPolicy } from '../../ledger/policies.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { FilePolicy } from '../../policy/file-policy.ts';
import { changedKeys } from '../queries/policies.ts';

const actor = operatorBy('settings');

/** Gives the new version. */
export async function changePolicy(
  tx: Tx,
  before: FilePolicy | undefined,
  after: FilePolicy,
): Promise<string> {
  const version = await addPolicy(tx, after);
  const detail = before ? describeChange(before, after) : 'The first version.';
  await recordAct(tx, actor, { action: 'policy.change', subject: version, detail });
  return version;
}

function describeChange(before: FilePolicy, after: FilePolicy): string {
  const lists = {
    Changed: changedKeys(before, after),
    'Now allowed:': after.allow.filter((entry) => !before.allow.includes(entry)),
    'No longer allowed:': before.allow.filter((entry) => !after.allow.includes(entry)),
  };
  return Object.entries(lists)
    .flatMap(([words, list]) => (list.length > 0 ? `${words} ${list.join(', ')}.` : []))
    .join(' ');
}

/** Records the cost caps if they differ from those last seen, in this run or an earlier one. */
export async function noteCaps(tx: Tx, { budgets, repositories = [] }: FileBudgets): Promise<void> {
  const common = capsInWords(budgets);
  const own = repositories.filter((each) => capsInWords(each.budgets) !== common);
  const caps = [common, ...own.map(({ pattern, budgets }) => `In ${pattern}: ${capsInWords(budgets)}`)].join(
    ' ',
  );
  const known = await readFact(tx.db, 'caps');
  if (known === caps) return;
  await writeFact(tx.db, 'caps', caps);
  if (known !== undefined)
    await recordAct(tx, actor, { action: 'budgets.change', detail: `Now: ${caps} Before: ${known}` });
}

const capsInWords = ({ ticketCost, dailyCost }: Budgets): string =>
  `ticketCost ${ticketCost ?? 'none'}, dailyCost ${dailyCost ?? 'none'}.`;
