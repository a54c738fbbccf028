import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Closers } from '../src/service/closers.ts';
import { findCli } from '../src/temporal/dev-server.ts';
import { type ScriptedModel, startScriptedModel } from '../test/support/model/index.ts';
import { freePort } from '../test/support/ports.ts';
import { bestSandbox } from '../test/support/sandbox.ts';
import { Steward } from '../test/support/steward.ts';
import { type DemoForge, onGitea, onGitHub } from './forge.ts';
import { detail } from './narrator.ts';
import type { Options } from './options.ts';
import { check, scriptFor } from './script.ts';

export interface DemoSet {
  forge: DemoForge;
  /** Not yet started. */
  steward: Steward;
  scripted?: ScriptedModel;
}

/** The stand-ins, and Steward's settings in a scratch folder. */
export async function buildSet({ model, gitea }: Options, closers: Closers): Promise<DemoSet> {
  // Found here, since Steward's scratch home has no cached copy.
  const cli = await findCli(process.env, detail);
  const forge = await (gitea ? onGitea(closers) : onGitHub(closers));
  const scripted = model ? undefined : await closers.keep(startScriptedModel(scriptFor({ withCi: gitea })));
  const agent = model ? { model: model.name, env: Object.keys(model.env) } : scripted?.settings;
  const settings = {
    ...forge.settings,
    agent: { ...agent, sandbox: bestSandbox },
    workspace: { check },
    policy: { allow: ['owner'] },
    temporal: { port: await freePort(), uiPort: await freePort() },
    panel: { port: await freePort() },
  };
  const steward = await closers.keep(Steward.create(settings, model?.env ?? {}));
  // In a file, so that a visitor's commands find them too.
  await writeFile(path.join(steward.dir, '.env'), `${forge.secret}\nTEMPORAL_CLI="${cli}"\n`);
  return { forge, steward, scripted };
}
