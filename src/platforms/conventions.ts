// The platforms' habits, for code that has the ledger but no connection. A platform that has any is listed here.
import type { Person } from '../domain/person.ts';
import { type ForgeName, forgeOf, type RepositoryKey } from '../domain/repository.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { AllowEntry } from './allow-entry.ts';
import { isFeishuChat, readFeishuEntry } from './feishu/references.ts';
import { giteaForgeConventions, giteaSourceConventions } from './gitea/conventions.ts';
import { githubForgeConventions, githubSourceConventions } from './github/conventions.ts';
import { readBot as readForgeBot, readForgeEntry } from './shared/allow-list.ts';
import type { ForgeConventions } from './forge.ts';
import { isSlackChannel, readSlackEntry, slackConventions } from './slack/references.ts';
import type { SourceConventions } from './source.ts';

export const sourceConventions: readonly SourceConventions[] = [
  githubSourceConventions,
  giteaSourceConventions,
  slackConventions,
];

export { allowedForms } from './shared/allow-list.ts';

export function readAllowEntry(written: string): AllowEntry {
  const [prefix, rest] = splitForge(written.replace(/^team: *(\w+:) *(?=.*\/)/i, '$1team:'));
  if (!prefix) return readFeishuEntry(written) ?? readSlackEntry(written) ?? readForgeEntry(written);
  // After its forge, a login with a dot cannot be a slip for something else.
  const read = readForgeEntry(/^@?\w[\w-]*\.[\w.-]+$/.test(rest) ? `user:${rest}` : rest);
  return 'entry' in read ? { entry: prefix + read.entry } : read;
}

/** For each chat service, whether an id is that of a place where a group talks. */
export const isGroupOn = { feishu: isFeishuChat, slack: isSlackChannel };
export type ChatName = keyof typeof isGroupOn;
export const chatNames: readonly ChatName[] = ['feishu', 'slack'];

/** A whole chat, such as `slack:C0123ABCD`, as the address of a notice. */
export function readChannel(written: string): ThreadId | undefined {
  const [, prefix = '', id = ''] = /^(\w+): *(\w+)$/.exec(written) ?? [];
  const name = chatNames.find((each) => each === prefix.toLowerCase());
  return name && isGroupOn[name](id) ? `${name}:${id}` : undefined;
}

export function readBot(written: string): string | undefined {
  const [prefix, rest] = splitForge(written);
  const login = readForgeBot(rest);
  return login && prefix + login;
}

/** `github:alice` gives `github:` and `alice`. */
function splitForge(written: string): [prefix: string, rest: string] {
  const forge = written.includes(':') ? forgeOf(written.toLowerCase()) : undefined;
  return forge ? [`${forge}:`, written.slice(forge.length + 1).trim()] : ['', written];
}

/** Whether an entry of the policy is a login, a bot or a team, which each forge has its own of. */
export const isForgeAccount = (entry: string): boolean => !entry.includes(':') || entry.startsWith('team:');

const forgeConventions: Readonly<Record<ForgeName, ForgeConventions>> = {
  github: githubForgeConventions,
  gitea: giteaForgeConventions,
};

export function workflowFilePatterns(repository: RepositoryKey): readonly string[] {
  const forge = forgeOf(repository);
  return forge ? forgeConventions[forge].workflowFiles : [];
}

export function conventionsForSource(source: string): SourceConventions | undefined {
  return sourceConventions.find(({ name }) => name === source);
}

/** A link to a message as the ledger has it. Anything else stays as it is. */
export const asStoredUrl = (reference: string): string =>
  sourceConventions.map((source) => source.storedUrl?.(reference)).find(Boolean) ?? reference;

/** The names by which the policy may list a sender that is no person. */
export function botNameVariants({ source, login }: Person): readonly string[] {
  const name = login.toLowerCase();
  return conventionsForSource(source)?.botNames?.(name) ?? [name];
}
