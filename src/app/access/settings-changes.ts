// The audit trail's entries for what a saved settings file changes. Steward cannot see who saved it.
import { operatorBy } from '../../domain/audit.ts';
import type { Budgets } from '../../domain/budgets.ts';
import type { Schedule } from '../../domain/schedule.ts';
import { recordAct } from '../../ledger/audit.ts';
import type { FileBudgets } from '../../ledger/budgets.ts';
import { readFact, writeFact } from '../../ledger/facts.ts';
import { addPolicy } from '../../ledger/policies.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { FilePolicy } from '../../policy/file-policy.ts';
import type { Policy } from '../../policy/policy.ts';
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
  const overrides = [before, after].flatMap(({ repositories = [] }) => repositories);
  const patterns = new Map(
    overrides.map(({ forge, pattern }) => [`${forge}:${pattern}`, { forge, pattern }]),
  );
  const common = accessChange(before, after);
  const own = [...patterns.values()].flatMap(({ forge, pattern }) => {
    const ownIn = (file: FilePolicy): Policy =>
      file.repositories?.find((each) => each.forge === forge && each.pattern === pattern)?.policy ?? file;
    const change = accessChange(ownIn(before), ownIn(after));
    return change === common ? [] : `In ${pattern}: ${change || 'The same people as before.'}`;
  });
  return [sentence('Changed', changedKeys(before, after)), common, ...own].filter(Boolean).join(' ');
}

function accessChange({ allow: before }: Policy, { allow: after }: Policy): string {
  const added = after.filter((entry) => !before.includes(entry));
  const removed = before.filter((entry) => !after.includes(entry));
  return `${sentence('Now allowed:', added)} ${sentence('No longer allowed:', removed)}`.trim();
}

const sentence = (words: string, list: readonly string[]): string =>
  list.length > 0 ? `${words} ${list.join(', ')}.` : '';

/** Given no schedule, it records that this one was removed. The instruction must be redacted already. */
export function noteSchedule(tx: Tx, id: string, schedule?: Schedule): Promise<void> {
  const detail = schedule
    ? `Now at ${schedule.cron} (${schedule.timezone}) in ${schedule.repository.name}: ${schedule.instruction}`
    : 'Removed.';
  return recordAct(tx, actor, { action: 'schedule.change', subject: id, detail });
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
