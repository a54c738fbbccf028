import ms from 'ms';
import { z } from 'zod';
import type { WorkspaceSettings } from '../domain/workspace.ts';
import { isOwnVariable, namesSecret } from './secret-shapes.ts';
import { duration, refuse, section, text } from './values.ts';

const MAX_VARIABLES = 100;
/** All of them together stay far below what Linux allows a command line. */
const MAX_VALUE_LENGTH = 4096;

/** The names that the sandbox sets, each with what to do instead. */
const RESERVED: readonly (readonly [RegExp, string])[] = [
  [
    /^PATH$/,
    "It follows the PATH that Steward starts with. Name the repository's own programs by their path.",
  ],
  [/^(HOME|TMPDIR|GIT_DIR|GIT_WORK_TREE)$/, 'Each ticket has directories of its own. Remove it.'],
  [
    /^((YARN_)?HTTPS?|ALL|NO|NODE_USE_ENV)_PROXY$/i,
    "All traffic goes through Steward's proxy. List the hosts that the work needs in agent.hosts.",
  ],
  [
    /^(SSL_CERT_FILE|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT|(CARGO_HTTP|GIT_SSL)_CAINFO|NODE_EXTRA_CA_CERTS|npm_config_cafile)$/i,
    "Set it in Steward's own environment, and the sandbox trusts those certificates too.",
  ],
];

function nameFault(name: string): string | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name) || name === '__proto__') {
    return 'is no name of a variable. Write "NAME: value", with letters, digits and _ in the name.';
  }
  if (isOwnVariable(name)) return "is named like Steward's own secrets. Give it another name.";
  if (namesSecret(name)) {
    return 'is named like a secret, and the model can read all of these. Set a made-up value in the command that needs it.';
  }
  const [, fix] = RESERVED.find(([names]) => names.test(name)) ?? [];
  return fix && `is set by the sandbox. ${fix}`;
}

const value = z.union(
  [
    z.literal(''),
    text('its value, or "" for an empty one')
      .max(MAX_VALUE_LENGTH, `has more than ${MAX_VALUE_LENGTH} characters. Shorten it.`)
      .regex(/^([^\p{Cc}\p{Cs}]|[\t\n])*$/u, 'has a control character. Remove it.')
      .regex(/^(?!~\/)/, 'starts with ~, which no shell expands here. Set it in the command that needs it.'),
  ],
  { error: ({ errors }) => errors.at(-1)?.[0]?.message },
);

const variables = z.preprocess(
  (input, context) => {
    const names = typeof input === 'object' && !Array.isArray(input) ? Object.keys(input ?? {}) : [];
    if (names.length > MAX_VARIABLES) return refuse(context, `has more than ${MAX_VARIABLES} variables.`);
    for (const name of names) {
      const fault = nameFault(name);
      // Only the name, since `NAME=value` is read as one key and its value may be a secret.
      if (fault) return refuse(context, fault, [name.replace(/=.*/s, '')]);
    }
    return input;
  },
  z.record(z.string(), value, { error: 'must hold variables, each as "NAME: value" on a line of its own.' }),
);

/** With no default, for the places that override or fill in the operator's section. */
export const workspaceFields = {
  prepare: text('one shell command').optional(),
  check: text('one shell command').optional(),
  timeout: duration().optional(),
  env: variables.optional(),
};

export const workspaceSection: z.ZodType<WorkspaceSettings> = section({
  ...workspaceFields,
  timeout: duration().default(ms('10m')),
});
