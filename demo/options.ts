import { Command } from 'commander';
import { providers } from '../src/gateway/providers.ts';

export interface Options {
  stay: boolean;
  gitea: boolean;
  /** Without one, the model is scripted. */
  model?: { name: string; env: Record<string, string> };
}

/** Exits with status 2 on wrong usage. */
export function readOptions(): Options {
  const program: Command = new Command('npm run demo --')
    .description('Takes a request to a merged pull request, on a stand-in for GitHub.')
    .option('--stay', 'keep Steward and its UIs up afterwards, until Ctrl-C', false)
    .option('--gitea', 'play it on a real Gitea, with a red status too, and stay', false)
    .option('--model <provider/model>', "use a real model, with its provider's key from the environment")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));
  const {
    gitea,
    model: name,
    ...flags
  } = program.parse().opts<{ stay: boolean; gitea: boolean; model?: string }>();
  const stay = flags.stay || gitea;
  if (name === undefined) return { gitea, stay };

  const key = providers.get(/^([^/]+)\/./.exec(name)?.[1] ?? '')?.key;
  if (!key) program.error(`--model takes PROVIDER/MODEL, with one of: ${[...providers.keys()].join(', ')}.`);
  const value = process.env[key];
  if (!value) program.error(`${name} needs a key. Set ${key}, or leave out --model.`);
  return { gitea, stay, model: { name, env: { [key]: value } } };
}
