import assert from 'node:assert/strict';
import { eventually } from '../test/support/eventually.ts';
import type { SeenRequest } from '../test/support/github/index.ts';
import { startScriptedModel } from '../test/support/model/index.ts';
import { acceptance } from '../test/support/parts.ts';
import { freePort } from '../test/support/ports.ts';
import { programOf, releases } from '../test/support/releases.ts';
import { Stage, type StageOptions } from '../test/support/stage.ts';
import { merged, type Tree } from '../test/support/steward.ts';

const SECRET = 'the-secret-of-the-benchmark';

/** Today's program, and the release that is its baseline. */
export const versions = ['today', '0.1.0'] as const;

export type Version = (typeof versions)[number];

/** The built service as users run it, with a webhook. */
export async function withService<T>(
  settings: Tree,
  use: (stage: Stage) => Promise<T>,
  version?: Version,
): Promise<T> {
  const port = await freePort();
  return withStage(
    { version, settings: merged({ github: { webhook: { port }, pollInterval: '5m' } }, settings) },
    async (stage) => {
      stage.steward.env.GITHUB_WEBHOOK_SECRET = SECRET;
      stage.github.addWebhook(`http://127.0.0.1:${port}/github`, SECRET);
      await stage.steward.start();
      return use(stage);
    },
  );
}

/** The same with the direct router, whose model accepts each request at once. */
export async function withInstantRouter<T>(settings: Tree, use: (stage: Stage) => Promise<T>): Promise<T> {
  const model = await startScriptedModel({ router: () => [{ tool: 'decide', input: acceptance }] });
  const router = { ...model.settings, use: 'direct' };
  return withService({ ...settings, router }, use).finally(() => model.close());
}

/** A service that is yet to start, with its own Temporal server and the sandbox. Writes are not paced. */
export async function withStage<T>(
  { version = 'today', ...options }: StageOptions & { version?: Version },
  use: (stage: Stage) => Promise<T>,
): Promise<T> {
  const usual = { github: { requestTimeout: '30s' }, agent: { sandbox: 'bubblewrap' } };
  const stage = new Stage();
  try {
    await stage.setUp({ embedded: true, ...options, settings: merged(usual, options.settings ?? {}) });
    if (version !== 'today') stage.steward.program = await programOf(releases[version]);
    const result = await use(stage);
    assert.deepEqual(stage.agent.errors, []);
    return result;
  } catch (error) {
    throw new Error(`Steward printed:\n${stage.steward?.output.slice(-3000)}`, { cause: error });
  } finally {
    await stage.close();
  }
}

/** Waits for GitHub to get this many writes to a path, or to any of several, and gives the moment at which the last arrived. */
export async function arrival({ github }: Stage, path: string | string[], count = 1): Promise<number> {
  const find = (): SeenRequest | undefined =>
    github.requests.filter(
      (seen) => seen.method === 'POST' && [path].flat().some((end) => seen.path.endsWith(end)),
    )[count - 1];
  return (await eventually(find, { what: `write ${count} to ${path}`, timeout: 120_000 })).at;
}
