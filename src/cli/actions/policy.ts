import { policyAsSettings, policyVersions, type PolicyView } from '../../app/queries/policies.ts';
import { tryPolicy } from '../../app/queries/policy-trial.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { loadPolicy } from '../../config/index.ts';
import { type Flags, type ListFlags, toPageRequest } from '../commands/options.ts';
import { localTime, printList } from '../layout.ts';
import { withLedger } from '../open-ledger.ts';
import { printRecord, withProgress } from '../terminal.ts';

export async function show(flags: Flags, name: string | undefined): Promise<void> {
  const { items } = await withLedger(flags, (db) => policyVersions(db, { limit: name ? Infinity : 1 }));
  const found = items.find(({ version }) => !name || `${version}-`.startsWith(`${name.toLowerCase()}-`));
  if (found) return printRecord(flags, found, asSettings);
  const why = name
    ? `There is no policy version ${name}. \`steward policy history\` lists them.`
    : 'No policy is in force yet. `steward start` records the first.';
  throw new Refusal('unknown', why);
}

function asSettings({ version, at, policy }: PolicyView): string {
  return `# Version ${version}, of ${localTime(at)}\n${policyAsSettings(policy)}`;
}

export async function history(flags: ListFlags): Promise<void> {
  printList(flags, await withLedger(flags, (db) => policyVersions(db, toPageRequest(flags))), {
    none: 'No policy is in force yet.',
    head: ['VERSION', 'SINCE', 'MODE', 'CHANGED'],
    row: ({ version, at, policy, changed }) => [version, localTime(at), policy.mode, changed.join(', ')],
  });
}

export async function trial(flags: ListFlags, file: string): Promise<void> {
  const tried = await loadPolicy(file);
  const page = await withProgress('Trying the policy', () =>
    withLedger(flags, (db) => tryPolicy(db, tried, toPageRequest(flags))),
  );
  printList(flags, page, {
    none: 'The gate would treat every recorded trigger as it does now.',
    head: ['NOW', 'TRIED', 'URL', 'REASON'],
    row: ({ before, after, certain, url, reason }) => [
      before,
      certain ? after : `maybe ${after}`,
      url,
      reason,
    ],
  });
}
