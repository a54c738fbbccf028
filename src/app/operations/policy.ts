import { z } from 'zod';
import { parsePolicy } from '../../config/index.ts';
import { oneLine } from '../../domain/markdown.ts';
import type { Repository } from '../../domain/repository.ts';
import { SetupError } from '../../domain/setup-error.ts';
import type { Db } from '../../ledger/database.ts';
import type { FilePolicy } from '../../policy/file-policy.ts';
import { policyVersions } from '../queries/policies.ts';
import { tryPolicy } from '../queries/policy-trial.ts';
import { Refusal } from '../queries/refusal.ts';
import { oneRepository } from '../queries/repositories.ts';
import { pageFields, pageSchema, repositoryField, time } from './fields.ts';
import { readOperation, repositoriesFor } from './operation.ts';

const policyView = z
  .object({
    version: z.string(),
    at: time,
    changed: z.array(z.string()).describe('The keys of `policy` that differ from the version before.'),
    policy: z
      .custom<FilePolicy>((value) => typeof value === 'object')
      .meta({
        type: 'object',
        additionalProperties: true,
        description: "The settings' policy, with its defaults.",
      }),
  })
  .meta({ id: 'PolicyVersion' });

const inRepository = z.string().optional().describe('As it holds in that repository.');

async function repositoryMeant(db: Db, written: string | undefined): Promise<Repository | undefined> {
  return written === undefined
    ? undefined
    : oneRepository(db, written, 'each repository may have its own policy');
}

export const getPolicy = readOperation({
  name: 'getPolicy',
  summary: 'The policy in force, or an earlier version',
  method: 'GET',
  path: '/policy',
  scope: 'service',
  input: z.strictObject({
    version: z.string().optional().describe('A version, or its number as `v2`.'),
    repository: inRepository,
  }),
  output: policyView,
  async run({ db }, { version: name, repository }) {
    const { items } = await policyVersions(
      db,
      { limit: name ? Infinity : 1 },
      await repositoryMeant(db, repository),
    );
    const found = items.find(({ version }) => !name || `${version}-`.startsWith(`${name.toLowerCase()}-`));
    if (found) return found;
    const why = name
      ? `There is no policy version ${oneLine(name, 200)}. \`steward policy history\` lists them.`
      : 'No policy is in force yet. `steward start` records the first.';
    throw new Refusal('unknown', why);
  },
});

export const listPolicyVersions = readOperation({
  name: 'listPolicyVersions',
  summary: "The policy's versions, and what each changed",
  method: 'GET',
  path: '/policy/versions',
  scope: 'service',
  input: z.strictObject({ repository: inRepository, ...pageFields }),
  output: pageSchema(policyView),
  run: async ({ db }, { repository, ...page }) =>
    policyVersions(db, page, await repositoryMeant(db, repository)),
});

export const mostTriggersTried = 2000;
const longestSettings = 256 * 1024;
const strength = z.enum(['explicit', 'inferred', 'ignored']);

export const tryOtherPolicy = readOperation({
  name: 'tryPolicy',
  summary:
    'Which recorded triggers the gate would treat differently under another policy. It changes nothing',
  method: 'POST',
  path: '/policy/try',
  scope: 'service',
  input: z.strictObject({
    settings: z
      .string()
      .max(longestSettings)
      .describe('A settings file, or only its `policy` section, as YAML.'),
    file: z.string().max(4096).default('settings').describe('What errors are to call it.'),
    repository: repositoryField,
    ...pageFields,
    triggers: z
      .int()
      .min(1)
      .max(mostTriggersTried)
      .default(100)
      .describe('How many to try. A page may so be short or empty, and still have a `next`.'),
  }),
  output: pageSchema(
    z.object({
      url: z.string(),
      repository: z.string().nullable(),
      trigger: z.string(),
      headline: z.string(),
      before: strength,
      after: strength,
      reason: z.string(),
      certain: z.boolean(),
    }),
  ),
  run: async (context, { settings, file, repository, triggers, ...page }) =>
    tryPolicy(
      context.db,
      policyIn(file, settings),
      page,
      await repositoriesFor(context, repository),
      triggers,
    ),
});

function policyIn(file: string, text: string): FilePolicy {
  try {
    return parsePolicy(file, text);
  } catch (error) {
    throw error instanceof SetupError ? new Refusal('invalid', error.message) : error;
  }
}
