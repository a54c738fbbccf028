import { z } from 'zod';
import { workflowFiles } from '../platforms/github/conventions.ts';
import { defaultAdmission, type Policy } from '../policy/policy.ts';
import { pathPattern } from './path-pattern.ts';
import { count, flag, list, oneOf, parsed, quoted, refuse, section, set, text } from './values.ts';

const login = /^@?(\w[\w-]*)$/;
const team = /^(?:team: *)?@?([\w-]+\/[\w.-]+)$/;
const permission = /^permission: *(read|triage|write|maintain|admin)$/;
const feishuPerson = /^feishu: *(ou_\w+)$/i;
const feishuChat = /^feishu: *chat: *(oc_\w+)$/i;
/** It has the form of a login too, and taken for one it would allow a stranger on GitHub. */
const bareFeishuId = /^@?o[uc]_[\da-f]{32}$/i;
/** So have these words, and a stranger may hold any of them. `user:WORD` names that account. */
const everyone = /^@?(\*|all|any|(any|every)-?(one|body)|public|world|true|yes)$/i;
const nobody = /^@?(none|no-?one|nobody|false|no|off)$/i;
const roles =
  /admin|administrator|collaborator|committer|contributor|dev|developer|maintainer|member|reader|reviewer|team|user/;
const group = new RegExp(
  `^@?((all-?)?((${roles.source})s?|owners|writers|staff)|read|triage|write|maintain|authenticated(-?users)?|org|me)$`,
  'i',
);
const user = /^user: *@?(\w[\w-]*)$/;

/** An entry of the allow list in its one spelling, or nothing if it is none. */
export function readAllowed(written: string): string | undefined {
  if (feishuPerson.test(written)) return written.replace(feishuPerson, 'feishu:$1');
  if (feishuChat.test(written)) return written.replace(feishuChat, 'feishu:chat:$1');
  if ([bareFeishuId, everyone, nobody, group].some((form) => form.test(written))) return undefined;
  const entry = written.toLowerCase();
  if (team.test(entry)) return entry.replace(team, 'team:$1');
  if (permission.test(entry)) return entry.replace(permission, 'permission:$1');
  return (user.exec(entry) ?? login.exec(entry))?.[1];
}

export const allowedForms =
  'a login, team:ORG/SLUG or permission:LEVEL (read, triage, write, maintain, admin)';

/** With a space after its colon, YAML reads `team: acme/core` as a section. */
const spacedEntry = z.union([
  z.strictObject({ team: z.string() }).transform((entry) => `team:${entry.team}`),
  z.strictObject({ permission: z.string() }).transform((entry) => `permission:${entry.permission}`),
  z.strictObject({ user: z.string() }).transform((entry) => `user:${entry.user}`),
  z.strictObject({ feishu: z.string() }).transform((entry) => `feishu:${entry.feishu}`),
  z.strictObject({ 'feishu:chat': z.string() }).transform((entry) => `feishu:chat:${entry['feishu:chat']}`),
]);

function fixFor(written: string): string {
  const asLogin = login.test(written)
    ? ` For the account with that login, write user:${written.replace('@', '')}.`
    : '';
  if (everyone.test(written))
    return `For everyone who can read the repository, write permission:read.${asLogin}`;
  if (nobody.test(written)) return `For nobody, write [].${asLogin}`;
  if (group.test(written)) return `Give ${allowedForms}.${asLogin}`;
  if (/\[bot\]$/i.test(written)) return 'List bots under policy.bots.';
  if (/^(feishu|lark):/i.test(written) || bareFeishuId.test(written)) {
    return "Give a person as feishu:OPEN_ID (ou_…), or a chat's members as feishu:chat:CHAT_ID (oc_…).";
  }
  return `Give ${allowedForms}, and several as [one, another].`;
}

const allowed = z.preprocess(
  (input) => spacedEntry.safeParse(input).data ?? input,
  text(allowedForms).transform(
    (written, context) =>
      readAllowed(written) ?? refuse(context, `cannot hold ${quoted(written)}. ${fixFor(written)}`),
  ),
);

const bot = parsed("each bot's login, as in [dependabot, renovate]", (written) =>
  everyone.test(written) ? undefined : login.exec(written.toLowerCase().replace(/\[bot\]$/, ''))?.[1],
);

const admissionRow = section({
  allowedUnaddressed: oneOf('ignore', 'inferred').default(defaultAdmission.allowedUnaddressed),
  othersAddressed: oneOf('ignore', 'inferred', 'explicit').default(defaultAdmission.othersAddressed),
  othersUnaddressed: oneOf('ignore', 'inferred').default(defaultAdmission.othersUnaddressed),
});

/** A row for each group by its id, and `direct` for all direct chats, under the scopes that Feishu gives. */
const chatRows = z
  .record(z.string(), admissionRow, { error: "must hold a row under each chat's id, or under direct." })
  .nullish()
  .transform((rows, context) => {
    const scoped = Object.entries(rows ?? {}).map(([chat, row]) => {
      if (!/^(?:direct|oc_\w+)$/.test(chat)) {
        refuse(context, "is not a chat. Give a chat's id, which starts with oc_, or direct.", [chat]);
      }
      return [`feishu:${chat}`, row] as const;
    });
    return Object.fromEntries(scoped);
  });

const rules = list(
  section({
    id: text('a short name for the rule, such as typos'),
    instruction: text('what Steward may take on under this rule').normalize(),
    enabled: flag.default(true),
  }),
).superRefine((all, context) => {
  const seen = new Set<string>();
  for (const [index, { id }] of all.entries()) {
    if (seen.has(id.toLowerCase())) {
      refuse(context, `${quoted(id)} names two rules. Give each its own id.`, [index, 'id']);
    }
    seen.add(id.toLowerCase());
  }
});

export const policySection: z.ZodType<Policy> = section({
  allow: set(allowed, 'List who may ask, such as [your-login].'),
  bots: set(bot).default([]),
  mode: oneOf('off', 'observe', 'auto').default('observe'),
  wake: oneOf('allowed', 'anyone').default('allowed'),
  admission: section({
    issues: admissionRow,
    pullRequests: admissionRow,
    comments: admissionRow,
    feishu: chatRows,
    ci: oneOf('ignore', 'inferred').default('ignore'),
  }).transform(({ ci, feishu, ...messages }) => ({ messages: { ...messages, ...feishu }, ci })),
  rules: rules.default([]),
  limits: section({
    protectedPaths: list(pathPattern)
      // The last pattern that matches decides, so a repeat counts where there are exceptions.
      .transform((all) => (all.some((pattern) => pattern.startsWith('!')) ? all : [...new Set(all)]))
      .default([workflowFiles]),
    maxFiles: count(1).default(100),
    maxLines: count(1).default(2000),
  }),
  merge: section({
    auto: flag.default(false),
    approvals: count(0).default(1),
    maxLines: count(1).default(200),
  }),
});
