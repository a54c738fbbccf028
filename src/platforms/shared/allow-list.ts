import type { AllowEntry } from '../allow-entry.ts';

// How the policy names a forge's accounts.

const login = /^@?(\w[\w-]*)$/;
/** Only Gitea's logins may hold a dot. */
const user = /^user: *@?(\w[\w.-]*)$/;
const team = /^(?:team: *)?@?([\w-]+\/[\w.-]+)$/;
const permission = /^permission: *(read|triage|write|maintain|admin)$/;
/** These words have the form of a login, and a stranger may hold any of them. `user:WORD` names that account. */
const everyone = /^@?(\*|all|any|(any|every)-?(one|body)|public|world|true|yes)$/i;
const nobody = /^@?(none|no-?one|nobody|false|no|off)$/i;
const roles =
  /admin|administrator|collaborator|committer|contributor|dev|developer|maintainer|member|reader|reviewer|team|user/;
const group = new RegExp(
  `^@?((all-?)?((${roles.source})s?|owners|writers|staff)|read|triage|write|maintain|authenticated(-?users)?|org|me)$`,
  'i',
);

export const allowedForms =
  'a login, team:ORG/SLUG or permission:LEVEL (read, triage, write, maintain, admin)';

/** Logins have no prefix, so this reads whatever no other source has claimed. */
export function readForgeEntry(written: string): AllowEntry {
  const asLogin = login.test(written)
    ? ` For the account with that login, write user:${written.replace('@', '')}.`
    : '';
  if (everyone.test(written))
    return { fix: `For everyone who can read the repository, write permission:read.${asLogin}` };
  if (nobody.test(written)) return { fix: `For nobody, write [].${asLogin}` };
  if (group.test(written)) return { fix: `Give ${allowedForms}.${asLogin}` };
  if (/\[bot\]$/i.test(written)) return { fix: 'List bots under policy.bots.' };

  if (/^@?\w[\w-]*\.[\w.-]+$/.test(written))
    return { fix: `Give ${allowedForms}. For a login with a dot, write user:${written.replace('@', '')}.` };

  const lower = written.toLowerCase();
  if (team.test(lower)) return { entry: lower.replace(team, 'team:$1') };
  if (permission.test(lower)) return { entry: lower.replace(permission, 'permission:$1') };
  const entry = (user.exec(lower) ?? login.exec(lower))?.[1];
  return entry ? { entry } : { fix: `Give ${allowedForms}, and several as [one, another].` };
}

export function groupsIn(allow: readonly string[]): string[] {
  return allow.filter((entry) => /^(team|permission):/.test(entry));
}

export function readBot(written: string): string | undefined {
  return everyone.test(written) ? undefined : login.exec(written.toLowerCase().replace(/\[bot\]$/, ''))?.[1];
}
