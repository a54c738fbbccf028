import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Closers } from '../src/service/closers.ts';
import { findCli } from '../src/temporal/dev-server.ts';
import { type GitHub, startGitHub } from '../test/support/github/index.ts';
import { type ScriptedModel, startScriptedModel } from '../test/support/model/index.ts';
import { freePort } from '../test/support/ports.ts';
import { bestSandbox } from '../test/support/sandbox.ts';
import { Steward } from '../test/support/steward.ts';
import { detail } from './narrator.ts';
import type { Options } from './options.ts';
import { check, script } from './script.ts';

export interface DemoSet {
  github: GitHub;
  /** Not yet started. */
  steward: Steward;
  scripted?: ScriptedModel;
}

/** The stand-ins, and Steward's settings in a scratch folder. */
export async function buildSet({ model }: Options, closers: Closers): Promise<DemoSet> {
  // Found here, since Steward's scratch home has no cached copy.
  const cli = await findCli(process.env, detail);
  const github = await closers.keep(startGitHub());
  const scripted = model ? undefined : await closers.keep(startScriptedModel(script));
  const agent = model ? { model: model.name, env: Object.keys(model.env) } : scripted?.settings;
  const settings = {
    github: { repository: github.repository, apiUrl: github.url, pollInterval: '1s', writeInterval: '0s' },
    agent: { ...agent, sandbox: bestSandbox },
    workspace: { check },
    policy: { allow: ['owner'] },
    temporal: { port: await freePort(), uiPort: await freePort() },
    panel: { port: await freePort() },
  };
  const steward = await closers.keep(Steward.create(settings, model?.env ?? {}));
  // In a file, so that a visitor's commands find them too.
  await writeFile(path.join(steward.dir, '.env'), `GITHUB_TOKEN=token-steward-bot\nTEMPORAL_CLI="${cli}"\n`);
  return { github, steward, scripted };
}
