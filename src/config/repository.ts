import { type ForgeName, forgeNames, isPattern } from '../domain/repository.ts';
import type { ChatName } from '../platforms/conventions.ts';
import type { ChatAccess } from '../policy/chat-access.ts';
import type { Settings } from './settings.ts';

export const publicApiUrl = 'https://api.github.com';

export interface RepositoryAddress {
  /** `owner/name` or a pattern, in lower case. */
  readonly name: string;
  /** Set where a URL names a host other than github.com. */
  readonly host?: string;
  /** Set where it is written with its forge: `gitea:acme/docs`. */
  readonly forge?: ForgeName;
}

/** Reads `owner/name`, a pattern with `*` in its name, or a repository's web or clone address. */
export function readRepository(written: string): RepositoryAddress | undefined {
  const [, host, name] =
    /^(?:(?:[a-z]+:\/\/)?(?:[^@/]+@)?([\w.-]+)(?::\d+\/|: *|\/))?(\w[\w.-]*\/[\w.*-]+?)(?:\.git)?\/?$/.exec(
      written.toLowerCase(),
    ) ?? [];
  // With a dot before its only slash, it is more likely a host and an owner than an owner and a name.
  if (!name || (!host && /^[^/]*\.(com|org|net|io)\//.test(name))) return undefined;
  const forge = forgeNames.find((each) => written.toLowerCase().startsWith(`${each}:`));
  if (forge) return { name, forge };
  return !host || /^((www|ssh)\.)?github\.com$/.test(host) ? { name } : { name, host };
}

/** What to write in place of something that `readRepository` does not read. */
export function repositoryFix(written: string): string {
  if (/^[^/]*\*/.test(written)) {
    return "Name the owner, as in acme/*: anyone can give Steward's account access to a repository of their own.";
  }
  if (/^!/.test(written)) return 'A pattern cannot exclude. List what is to be served.';
  if (/\/.*[\s,;].*\//.test(written)) return 'Write several as [acme/docs, "acme/lib-*"].';
  if (/[?[\]{}]/.test(written)) return 'A pattern knows only *, as in "acme/lib-*". Write several as a list.';
  return 'Give the repository as OWNER/NAME, or a pattern such as "OWNER/*".';
}

type ForgeSections = Pick<Settings, ForgeName>;

export const configuredForges = (settings: ForgeSections): ForgeName[] =>
  forgeNames.filter((name) => settings[name]);

const listedIn = (settings: ForgeSections): string[] =>
  forgeNames.flatMap((name) => settings[name]?.repositories ?? []);

/** The one name, if the settings can never cover a second repository. */
export function soleRepository(settings: ForgeSections): string | undefined {
  const [first, ...others] = listedIn(settings);
  return first && others.length === 0 && !isPattern(first) ? first : undefined;
}

/** Where the settings name one repository, a chat with no list of its own may ask about that, private or not. */
export function configuredChatAccess(settings: Pick<Settings, ForgeName | ChatName>): ChatAccess {
  const only = soleRepository(settings);
  return {
    ...(only && { feishu: [only], slack: [only] }),
    ...settings.feishu?.repositories,
    ...settings.slack?.repositories,
  };
}

/** The names and patterns of the settings, in a few words. */
export function repositoriesInWords(settings: ForgeSections): string {
  const listed = [...new Set(listedIn(settings))];
  return listed.length > 4
    ? `${listed.slice(0, 3).join(', ')} and ${listed.length - 3} more`
    : listed.join(', ');
}
