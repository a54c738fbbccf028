import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { parseSettings } from '../config/index.ts';
import { readRepository, type RepositoryAddress } from '../config/repository.ts';
import { dotenvBeside } from '../config/secrets.ts';
import { type InitAnswers, type Proposals, starterSettings, usualKey } from '../config/starter.ts';
import { messageOf } from '../domain/message-of.ts';
import { SetupError } from '../domain/setup-error.ts';
import { allowedForms, readAllowEntry } from '../platforms/conventions.ts';
import { forgeToken, gatherSecrets, saveSecrets, slackTokens } from './first-secrets.ts';
import { type Ask, type Terminal, withQuestions } from './questions.ts';
import { printable, withProgress } from './terminal.ts';

export interface InitFlags {
  readonly config?: string;
  readonly repository?: string[];
  readonly allow?: string[];
  readonly model?: string;
  readonly agent: InitAnswers['agent'];
  readonly command?: string;
  readonly apiUrl?: string;
  readonly gitea?: string;
  readonly slack?: boolean;
  readonly sandbox: InitAnswers['sandbox'];
  readonly saveSecrets?: boolean;
  readonly force?: boolean;
}

export async function init(flags: InitFlags, terminal: Terminal, env: NodeJS.ProcessEnv): Promise<void> {
  const file = flags.config ?? 'steward.yaml';
  if (!flags.force && existsSync(file)) {
    throw new SetupError('machine', `${file} exists already. Edit it, or pass --force to replace it.`);
  }
  const remote = await gitRemote(path.dirname(file));
  const dotenv = dotenvBeside(file);
  const { answers, text, secrets } = await withQuestions(terminal, async (ask, askSecret) => {
    const answers = await gatherAnswers(flags, remote, ask);
    const text = checked(starterSettings(answers));
    const saveEnv = flags.saveSecrets ?? false;
    return { answers, text, secrets: await gatherSecrets(answers, { dotenv, env, saveEnv, askSecret }) };
  });
  try {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, text, { flag: flags.force ? 'w' : 'wx' });
  } catch (error) {
    throw new SetupError('machine', `Cannot write ${file} (${String(error)}). Name another with --config.`);
  }
  await saveSecrets(dotenv, secrets).catch((error: unknown) => {
    const fix = 'Make this account its owner, and run this again with --force.';
    throw new SetupError('machine', `Cannot write ${dotenv} (${messageOf(error)}). ${fix}`);
  });
  const { firstLook } = await import('./first-look.ts');
  const look = await withProgress('Checking the token', () => firstLook(parseSettings(file, text), env));
  const { warning, proposals = await localProposals(path.dirname(file), remote, answers) } = look;
  if (proposals.size > 0) await writeFile(file, starterSettings(answers, proposals));
  terminal.output.write(describeProposals(proposals) + nextSteps(file, answers, secrets.missing));
  if (warning) terminal.output.write(`\nWarning: ${printable(warning)}\n`);
}

/** With no token yet, the checkout that `init` runs in is all that can be read. */
async function localProposals(
  directory: string,
  remote: RepositoryAddress | undefined,
  { repositories }: InitAnswers,
): Promise<Proposals> {
  if (!remote || !repositories.includes(remote.name)) return new Map();
  const { proposeFromCheckout } = await import('./proposals/index.ts');
  const commands = await proposeFromCheckout(directory);
  return new Map(commands && [[remote.name, commands]]);
}

function describeProposals(proposals: Proposals): string {
  const described = [...proposals].map(
    ([name, { prepare = 'none', check = 'none' }]) =>
      `From the files of ${printable(name)}:\n  prepare: ${prepare}\n  check: ${check}\n`,
  );
  return described.length > 0 ? `${described.join('')}\n` : '';
}

function checked(text: string): string {
  try {
    parseSettings('', text);
    return text;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError('settings', error.message.replace(/^:\d+:/, 'Nothing was written:'));
  }
}

async function gatherAnswers(
  flags: InitFlags,
  remote: RepositoryAddress | undefined,
  ask: Ask,
): Promise<InitAnswers> {
  const addresses = await ask({
    flag: '--repository',
    given: flags.repository?.join(' '),
    prompt: 'Which repository?',
    expected: 'the repository as OWNER/NAME, several on one server, or a pattern such as "OWNER/*"',
    suggested: remote && (remote.host ? `${remote.host}/${remote.name}` : remote.name),
    read: readRepositories,
  });
  const host = addresses.find((address) => address.host)?.host;
  let { apiUrl, gitea, model } = flags;
  if (host && !gitea) {
    apiUrl = await ask({
      flag: '--api-url',
      given: apiUrl,
      prompt: `Where is the API of ${host}?`,
      expected: `a URL such as https://${host}/api/v3, or https://${host}/api/v1 for Gitea`,
      read: (answer) => (URL.canParse(answer) ? answer : undefined),
    });
  }
  // Gitea's API is at /api/v1, and an Enterprise Server's at /api/v3.
  const giteaHome = /^(.+)\/api\/v1\/?$/.exec(apiUrl ?? '')?.[1];
  if (giteaHome) [gitea, apiUrl] = [giteaHome, undefined];
  const allow = await ask({
    flag: '--allow',
    given: flags.allow?.join(' '),
    prompt: `Who may ask Steward for work? (${gitea ? 'Gitea' : 'GitHub'} logins${flags.slack ? ', and slack:MEMBER_ID' : ''})`,
    expected: `${allowedForms}. For everyone, give permission:read; for a login such as "all", user:all`,
    read: readAllowList,
  });
  if (flags.agent === 'opencode') {
    model = await ask({
      flag: '--model',
      given: model,
      prompt: 'Which model? (PROVIDER/MODEL)',
      expected: 'PROVIDER/MODEL, such as deepseek/deepseek-flash',
      read: (answer) => /^[^/\s]+\/\S+$/.exec(answer)?.[0],
    });
  }
  let command = flags.command ? words(flags.command) : undefined;
  if (flags.agent === 'custom') {
    command = await ask({
      flag: '--command',
      given: flags.command,
      prompt: 'Which command runs the agent?',
      expected: 'a program and its arguments, without quotes',
      read: (answer) => (/^[^'"]+$/.test(answer) ? words(answer) : undefined),
    });
  }
  const { agent, sandbox } = flags;
  return {
    repositories: [...new Set(addresses.map(({ name }) => name))],
    apiUrl,
    gitea,
    slack: flags.slack ?? allow.some((entry) => /^slack:/i.test(entry)),
    allow,
    agent,
    model,
    command,
    sandbox,
  };
}

const words = (text: string): string[] => text.trim().split(/\s+/);

function readRepositories(answer: string): RepositoryAddress[] | undefined {
  const written = words(answer.replace(/[,"[\]]/g, ' '));
  const addresses = written.flatMap((each) => readRepository(each) ?? []);
  const servers = new Set(addresses.flatMap(({ host }) => host ?? []));
  return addresses.length === written.length && servers.size <= 1 ? addresses : undefined;
}

function readAllowList(answer: string): string[] | undefined {
  const entries = words(answer.replaceAll(',', ' '));
  return entries.every((entry) => 'entry' in readAllowEntry(entry)) ? entries : undefined;
}

async function gitRemote(directory: string): Promise<RepositoryAddress | undefined> {
  return promisify(execFile)('git', ['-C', directory, 'ls-remote', '--get-url'], { timeout: 10_000 }).then(
    ({ stdout }) => (stdout.includes(':') ? readRepository(stdout.trim()) : undefined),
    () => undefined,
  );
}

function nextSteps(file: string, answers: InitAnswers, missing: readonly string[]): string {
  const dotenv = dotenvBeside(file);
  const config = file === 'steward.yaml' ? '' : ` --config ${file}`;
  const { variable, forge, kind } = forgeToken(answers);
  const steps = [
    ...missing
      .filter((name) => !slackTokens.has(name))
      .map((name) =>
        name === variable
          ? `Give Steward a ${forge} account of its own, with write access: it ignores its own account's messages.
     Put that account's ${kind}, in ${dotenv} as ${variable}=...`
          : `Put the model's key in ${dotenv} as ${name}=...`,
      ),
    ...(usualKey(answers)
      ? []
      : [`If the model needs a key, put it in ${dotenv} and list its name in agent.env.`]),
    ...[...slackTokens].flatMap(([name, about]) =>
      missing.includes(name)
        ? `${about}
     Put it in ${dotenv} as ${name}=...`
        : [],
    ),
    ...(answers.slack
      ? [`Invite the bot to a channel, and list who may ask there in policy.allow, as slack:MEMBER_ID.`]
      : []),
    `Run: steward doctor${config}`,
    `Run: steward start${config}`,
  ];
  return `Wrote ${file} for ${answers.repositories.join(', ')}. Secrets go in ${dotenv}: keep it out of git. Next:

${steps.map((step, index) => `  ${index + 1}. ${step}\n`).join('')}`;
}
