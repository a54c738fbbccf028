import {
  getPolicy,
  listPolicyVersions,
  mostTriggersTried,
  tryOtherPolicy,
} from '../../app/operations/policy.ts';
import { policyAsSettings, type PolicyView } from '../../app/queries/policies.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { readTextFile } from '../../config/text-file.ts';
import { callOnce } from '../call.ts';
import type { Flags, ListFlags } from '../commands/options.ts';
import { localTime } from '../layout.ts';
import { printPages, printPagesWithRepository } from '../print-pages.ts';
import { printRecord, withProgress } from '../terminal.ts';

export async function show(flags: Flags, version: string | undefined): Promise<void> {
  printRecord(flags, await callOnce(flags, getPolicy, { version, repository: flags.repository }), asSettings);
}

function asSettings({ version, at, policy }: PolicyView): string {
  return `# Version ${version}, of ${localTime(at)}\n${policyAsSettings(policy)}`;
}

export function history(flags: ListFlags): Promise<void> {
  return printPages(
    flags,
    (call, page) => call(listPolicyVersions, { repository: flags.repository, ...page }),
    {
      none: 'No policy is in force yet.',
      head: ['VERSION', 'SINCE', 'MODE', 'CHANGED'],
      row: ({ version, at, policy, changed }) => [version, localTime(at), policy.mode, changed.join(', ')],
    },
  );
}

export async function trial(flags: ListFlags, file: string): Promise<void> {
  const settings = await readTextFile(file);
  if (settings === undefined)
    throw new Refusal('invalid', `${file} does not exist. Name a file with a policy section.`);
  const tried = { settings, file, repository: flags.repository, triggers: mostTriggersTried };
  await printPagesWithRepository(
    flags,
    (call, page) => withProgress('Trying the policy', () => call(tryOtherPolicy, { ...tried, ...page })),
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
