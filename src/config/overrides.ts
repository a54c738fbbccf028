// The section `repositories`. Each entry is laid over what it inherits while both are still as written, and the
// result is read like the file's own sections, so an override knows every setting that they do.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import {
  coversName,
  type ForgeName,
  forgeNames,
  isPattern,
  overrideFor,
  type Repository,
  type RepositorySelector,
} from '../domain/repository.ts';
import type { FilePolicy } from '../policy/file-policy.ts';
import type { Policy } from '../policy/policy.ts';
import { readRepository, repositoryFix } from './repository.ts';
import type { RepositorySettings, Settings } from './settings.ts';
import { quoted, refuse } from './values.ts';

type WrittenMapping = Readonly<Record<string, unknown>>;

const mapping = z.record(z.string(), z.unknown());
const asWritten = (input: unknown): WrittenMapping | undefined => mapping.safeParse(input).data;

/** One item may stand for a whole list, and a price belongs to its model. */
const takenWhole = ['allow', 'rules', 'agent'];

function laidOver(below: unknown, above: unknown): unknown {
  const [lower, upper] = [asWritten(below), asWritten(above)];
  if (!lower || !upper) return above ?? below;
  const own = Object.entries(upper).map(([key, value]): [string, unknown] => {
    const inherited = Object.hasOwn(lower, key) ? lower[key] : undefined;
    return [key, takenWhole.includes(key) ? (value ?? inherited) : laidOver(inherited, value)];
  });
  return { ...lower, ...Object.fromEntries(own) };
}

/** Whether some repository could match both. */
function overlap(one: string, other: string): boolean {
  if (!isPattern(one) || !isPattern(other)) return coversName(one, other) || coversName(other, one);
  const [a, b] = [one.split('*'), other.split('*')];
  const [startA = '', startB = '', endA = '', endB = ''] = [a[0], b[0], a.at(-1), b.at(-1)];
  return (
    (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA))
  );
}

interface OverrideEntry extends RepositorySelector {
  /** As the file spells it. */
  readonly key: string;
  readonly written: unknown;
}

/** The names and patterns of each forge that the file has. */
export type Listed = Partial<Record<ForgeName, readonly string[]>>;

/** The repository that a key or another setting names, or what is wrong with it. */
export function parseSelector(key: string, listed: Listed): RepositorySelector | { readonly fault: string } {
  const address = readRepository(key.trim());
  if (!address) return { fault: `is not a repository. ${repositoryFix(key)}` };
  const { name: pattern } = address;
  const asked = forgeNames.filter((forge) => listed[forge] && (address.forge ?? forge) === forge);
  const [forge, second] = asked.filter((each) => listed[each]?.some((other) => overlap(other, pattern)));
  if (forge && second)
    return { fault: `could be on either forge. Write ${forge}:${pattern} or ${second}:${pattern}.` };
  if (forge) return { forge, pattern };
  if (asked.length === 0)
    return {
      fault: `is on ${address.forge ?? ''}, and the file has no such section. Add it, or remove this.`,
    };
  const lists = asked.map((each) => `${each}.repository`).join(' or ');
  return { fault: `is not among the repositories in ${lists}. Correct the name, or add it there.` };
}

/** Broadest first. */
function parseOverrideEntries(
  section: WrittenMapping,
  listed: Listed,
  context: z.RefinementCtx,
): OverrideEntry[] {
  const entries: OverrideEntry[] = [];
  for (const [key, written] of Object.entries(section)) {
    const selector = parseSelector(key, listed);
    const fault = 'fault' in selector ? selector.fault : findSelectorClash(selector, entries);
    if (fault) refuse(context, fault, ['repositories', key]);
    else if ('forge' in selector) entries.push({ ...selector, key, written });
  }
  const depths = new Map(
    entries.map((entry) => [entry, entries.filter((other) => includes(other, entry)).length]),
  );
  return entries.sort((a, b) => (depths.get(a) ?? 0) - (depths.get(b) ?? 0));
}

const includes = (broad: RepositorySelector, narrow: RepositorySelector): boolean =>
  broad.forge === narrow.forge && coversName(broad.pattern, narrow.pattern);

function findSelectorClash(
  selector: RepositorySelector,
  earlier: readonly OverrideEntry[],
): string | undefined {
  const other = earlier.find(
    (each) =>
      each.forge === selector.forge &&
      overlap(each.pattern, selector.pattern) &&
      includes(each, selector) === includes(selector, each),
  );
  if (!other) return undefined;
  return includes(other, selector)
    ? `means the same as ${quoted(other.key)}. Keep one.`
    : `and ${quoted(other.key)} could match one repository, and neither is the narrower. Use names in place of one.`;
}

export type Override<Own> = RepositorySelector & Own & { readonly key: string };

/** Narrowest first. `inherited` names the sections of the file that an entry starts from. */
export function readOverrides<Own extends object>(
  file: unknown,
  { listed, inherited, schema }: { listed: Listed; inherited: readonly string[]; schema: z.ZodType<Own> },
  context: z.RefinementCtx,
): Override<Own>[] {
  const whole = asWritten(file) ?? {};
  const section = asWritten(whole.repositories ?? {});
  if (!section) {
    const fix = 'To serve several, list them in github.repository or gitea.repository.';
    refuse(
      context,
      `holds settings under each repository's name, such as "acme/docs: { workspace: … }". ${fix}`,
      ['repositories'],
    );
    return [];
  }
  const entries = parseOverrideEntries(section, listed, context);
  const common: unknown = Object.fromEntries(inherited.map((name) => [name, whole[name]]));
  const read = entries.flatMap(({ written: _, ...entry }) => {
    const layers = entries.filter((other) => includes(other, entry)).map(({ written }) => written);
    const { data, error } = schema.safeParse(layers.reduce(laidOver, common));
    for (const issue of error?.issues ?? [])
      context.addIssue({ ...issue, path: ['repositories', entry.key, ...issue.path] });
    return data ? [{ ...entry, ...data }] : [];
  });
  return read.reverse();
}

/** A file whose overrides leave the policy alone has the same policy as one with none, and so no new version. */
export function buildFilePolicy(
  common: Policy,
  overrides: readonly (RepositorySelector & { readonly policy: Policy })[],
): FilePolicy {
  if (overrides.every(({ policy }) => isDeepStrictEqual(policy, common))) return common;
  return {
    ...common,
    repositories: overrides.map(({ forge, pattern, policy }) => ({ forge, pattern, policy })),
  };
}

/** What holds in a repository. Its policy in force is the ledger's, from `policyFor`. */
export function settingsForRepository(
  settings: Settings,
  repository: Pick<Repository, 'forge' | 'name' | 'formerNames'>,
): RepositorySettings {
  return overrideFor(settings.repositories, repository) ?? settings;
}
