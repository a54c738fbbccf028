import type { Page, PageRequest } from '../../app/queries/paging.ts';
import { policyAsSettings, policyVersions, type PolicyView } from '../../app/queries/policies.ts';
import { tryPolicy } from '../../app/queries/policy-trial.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { oneRepository } from '../../app/queries/repositories.ts';
import { loadPolicy } from '../../config/index.ts';
import { type Flags, type ListFlags, toPageRequest } from '../commands/options.ts';
import { printFiltered } from '../filtered-list.ts';
import { localTime, printList } from '../layout.ts';
import { withLedger } from '../open-ledger.ts';
import { printRecord, withProgress } from '../terminal.ts';

function versionsOf(flags: Flags, page: PageRequest): Promise<Page<PolicyView>> {
  const { repository } = flags;
  return withLedger(flags, async (db) =>
    policyVersions(
      db,
      page,
      repository === undefined
        ? undefined
        : await oneRepository(db, repository, 'each repository may have its own policy'),
    ),
  );
}

export async function show(flags: Flags, name: string | undefined): Promise<void> {
  const { items } = await versionsOf(flags, { limit: name ? Infinity : 1 });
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
  printList(flags, await versionsOf(flags, toPageRequest(flags)), {
    none: 'No policy is in force yet.',
    head: ['VERSION', 'SINCE', 'MODE', 'CHANGED'],
    row: ({ version, at, policy, changed }) => [version, localTime(at), policy.mode, changed.join(', ')],
  });
}

export async function trial(flags: ListFlags, file: string): Promise<void> {
  const tried = await loadPolicy(file);
  await printFiltered(
    flags,
    (db, repositories) =>
      withProgress('Trying the policy', () => tryPolicy(db, tried, toPageRequest(flags), repositories)),
    {
      none: 'The gate would treat every recorded trigger as it does now.',
      head: ['NOW', 'TRIED', 'URL', 'REASON'],
      row: ({ before, after, certain, url, reason }) => [
        before,
        certain ? after : `maybe ${after}`,
        url,
        reason,
      ],
    },
  );
}
