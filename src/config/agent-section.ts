import { homedir } from 'node:os';
import path from 'node:path';
import bytes from 'bytes';
import ms from 'ms';
import { z } from 'zod';
import type { ResourceLimits } from '../runner/sandbox/limits/limits.ts';
import { agentKinds } from './agent-kinds.ts';
import { isOwnVariable } from './secret-shapes.ts';
import type { AgentChoice, AgentSection } from './settings.ts';
import {
  count,
  duration,
  list,
  oneOf,
  parsed,
  refuse,
  scalarAsText,
  section,
  set,
  text,
  url,
} from './values.ts';

export function resolvePath(directory: string, written: string): string {
  return path.resolve(directory, written.replace(/^~(?=\/|$)/, homedir));
}

export function filePath(directory: string): z.ZodType<string> {
  return text('a path').transform((written) => resolvePath(directory, written));
}

// A wrong entry may be a pasted key, so it is never repeated in the message.
const variable = text("a variable's name (its value goes in the environment or in .env)")
  .regex(
    /^[A-Za-z_]\w*$/,
    'takes only names, such as [OPENAI_API_KEY]. Values go in the environment or in .env.',
  )
  .refine((name) => !isOwnVariable(name), {
    error:
      "may not list GITHUB_*, GITEA_*, FEISHU_*, SLACK_*_TOKEN, TEMPORAL_* or STEWARD_*: no agent sees Steward's own secrets. Remove it.",
  });

const host = parsed('a host as name, *.name or name:port, without https://', (written) =>
  /^((\*\.)?[\w.-]+|\[[\da-f:]+\])(:\d{1,5})?$/i.test(written) ? written.toLowerCase() : undefined,
);

const rate = scalarAsText(
  parsed('US dollars a million tokens, such as 0.30', (written) => {
    const amount = /^\$?(\d{1,6}(?:\.\d+)?)$/.exec(written)?.[1];
    return amount === undefined ? undefined : Number(amount);
  }),
);

export const prices = section({
  input: rate,
  output: rate,
  cacheRead: rate.optional(),
  cacheWrite: rate.optional(),
});

function command(directory: string): z.ZodType<string[]> {
  return list(text('a program and its arguments, such as [my-agent, acp]')).transform(
    ([program, ...rest], context) => {
      if (program === undefined || (rest.length === 0 && /^[^/]*\s|\s[^/]*$/.test(program))) {
        return refuse(context, 'must list the program and each argument apart, such as [my-agent, acp].');
      }
      return [program.includes('/') ? resolvePath(directory, program) : program, ...rest];
    },
  );
}

type FieldSchemas<T> = { [Key in keyof T]-?: z.ZodType<T[Key] | undefined> };

export function agentFields(directory: string): FieldSchemas<AgentChoice> {
  return {
    use: oneOf(...agentKinds).optional(),
    model: text("a model's name").optional(),
    command: command(directory).optional(),
    baseUrl: url.optional(),
    login: filePath(directory).optional(),
    price: prices.optional(),
    env: set(variable).optional(),
    hosts: set(host).optional(),
  };
}

export function agentSection(directory: string): z.ZodType<AgentSection> {
  return section({
    ...agentFields(directory),
    sandbox: oneOf('bubblewrap', 'none').default('bubblewrap'),
    mounts: set(filePath(directory)).default([]),
    mirrorLogins: oneOf('private', 'all').optional(),
    limits: limitsSection,
    warm: section({ max: count(0).default(3), keep: duration().default(ms('30m')) }),
  }).transform(({ use = 'opencode', env = [], hosts = [], ...rest }) => ({ use, env, hosts, ...rest }));
}

export function checkRunnable(
  role: string,
  agent: AgentChoice,
  context: z.RefinementCtx,
  place: readonly string[] = [],
): void {
  if (agent.use === 'custom' && !agent.command) {
    refuse(context, 'is missing. Give the ACP agent to run, such as [my-agent, acp].', [role, 'command']);
  }
  if (agent.use === 'opencode' && !/^[^/\s]+\/\S+$/.test(agent.model ?? '')) {
    const fault = agent.model ? 'names no provider' : 'is missing';
    refuse(context, `${fault}. Give PROVIDER/MODEL, such as deepseek/deepseek-flash.`, [
      ...place,
      role,
      'model',
    ]);
  }
}

/** At most two decimals, since much of the world writes a thousand as 1.000. */
const SIZE = /^(\d+(?:\.\d\d?)?) *([mgt])i?b?$/i;

function readSize(written: string): number | undefined {
  const [, amount, unit] = SIZE.exec(written) ?? [];
  return amount === undefined ? undefined : (bytes.parse(`${amount}${unit}b`) ?? undefined);
}

/** The kernel takes no limit above 2 ** 22. */
function readCount(written: string): number | undefined {
  return /^\d+$/.test(written) && Number(written) <= 2 ** 22 ? Number(written) : undefined;
}

/** Below `least` no agent could start, so such a value is a slip. */
function limit(
  expected: string,
  read: (written: string) => number | undefined,
  { least, usual }: { least: string; usual: string },
): z.ZodType<number> {
  const amount = parsed(`${expected}, such as ${usual}, or none for no limit`, (written) =>
    written.toLowerCase() === 'none' ? Infinity : read(written),
  ).refine((value) => value >= (read(least) ?? 0), `must be at least ${least}, or none for no limit.`);
  return z.preprocess((input) => input ?? usual, scalarAsText(amount));
}

const limitsSection: z.ZodType<ResourceLimits> = section({
  memory: limit('a size with its unit', readSize, { least: '128MB', usual: '8GB' }),
  processes: limit('a whole number', readCount, { least: '64', usual: '2048' }),
  disk: limit('a size with its unit', readSize, { least: '10MB', usual: '20GB' }),
});
