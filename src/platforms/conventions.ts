// The platforms' habits, for code that has the ledger but no connection. A platform that has any is listed here.
import type { Person } from '../domain/person.ts';
import type { AllowEntry } from './allow-entry.ts';
import { readFeishuEntry } from './feishu/references.ts';
import { giteaSourceConventions } from './gitea/conventions.ts';
import { githubSourceConventions } from './github/conventions.ts';
import { readForgeEntry } from './shared/allow-list.ts';
import type { SourceConventions } from './source.ts';

export const sourceConventions: readonly SourceConventions[] = [
  githubSourceConventions,
  giteaSourceConventions,
];

export { allowedForms, readBot } from './shared/allow-list.ts';

export function readAllowEntry(written: string): AllowEntry {
  return readFeishuEntry(written) ?? readForgeEntry(written);
}

export function conventionsOf(source: string): SourceConventions | undefined {
  return sourceConventions.find(({ name }) => name === source);
}

/** The names by which the policy may list a sender that is no person. */
export function botNamesOf({ source, login }: Person): readonly string[] {
  const name = login.toLowerCase();
  return conventionsOf(source)?.botNames?.(name) ?? [name];
}
