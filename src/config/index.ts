import path from 'node:path';
import { SetupError } from '../domain/setup-error.ts';
import type { FilePolicy } from '../policy/file-policy.ts';
import { SettingsDocument } from './document.ts';
import { policyFileSchema } from './repositories-section.ts';
import { runnerSchema, settingsSchema } from './schema.ts';
import type { RunnerSettings, Settings } from './settings.ts';
import { readTextFile } from './text-file.ts';

export type { RunnerSettings, Settings } from './settings.ts';

export async function loadSettings(file: string): Promise<Settings> {
  return parseSettings(
    file,
    await read(file, 'Run `steward init` to write one, or name yours with --config.'),
  );
}

export async function loadRunnerSettings(file: string): Promise<RunnerSettings> {
  const text = await read(file, 'Write one with runner.name, runner.service and an agent section.');
  const document = new SettingsDocument(file, text);
  if ((document.has('github') || document.has('gitea')) && !document.has('runner')) {
    const fix = 'A runner has a file of its own, with runner.name, runner.service and an agent section.';
    throw new SetupError('settings', `${file} is a service's settings file. ${fix}`);
  }
  return document.read(runnerSchema(path.resolve(file)));
}

/** The settings that `file` would give if it held `text`. */
export function parseSettings(file: string, text: string): Settings {
  return new SettingsDocument(file, text).read(settingsSchema(path.resolve(file)));
}

/** The policy of a whole settings file, or of a file that has only `policy` and its overrides. */
export function parsePolicy(file: string, text: string): FilePolicy {
  const document = new SettingsDocument(file, text);
  return document.hasOnly('policy', 'repositories')
    ? document.read(policyFileSchema)
    : document.read(settingsSchema(path.resolve(file))).policy;
}

async function read(file: string, fix: string): Promise<string> {
  const text = await readTextFile(file);
  if (text === undefined) throw new SetupError('settings', `${file} does not exist. ${fix}`);
  return text;
}
