import assert from 'node:assert/strict';
import { eventually } from '../test/support/eventually.ts';
import type { SeenRequest } from '../test/support/github/index.ts';
import { freePort } from '../test/support/ports.ts';
import { Stage } from '../test/support/stage.ts';
import { merged, type Tree } from '../test/support/steward.ts';

const SECRET = 'the-secret-of-the-benchmark';

/** The built service as users run it: its own Temporal server, the sandbox and a webhook. Writes are not paced. */
export async function withService<T>(settings: Tree, use: (stage: Stage) => Promise<T>): Promise<T> {
  const port = await freePort();
  const github = { webhook: { port }, pollInterval: '5m', requestTimeout: '30s' };
  const stage = new Stage();
  try {
    await stage.open({
      embedded: true,
      settings: merged({ github, agent: { sandbox: 'bubblewrap' } }, settings),
      prepare({ steward, github }) {
        steward.env.GITHUB_WEBHOOK_SECRET = SECRET;
        github.addWebhook(`http://127.0.0.1:${port}/github`, SECRET);
      },
    });
    const result = await use(stage);
    assert.deepEqual(stage.agent.errors, []);
    return result;
  } catch (error) {
    throw new Error(`Steward printed:\n${stage.steward?.output.slice(-3000)}`, { cause: error });
  } finally {
    await stage.close();
  }
}

/** Waits for GitHub to get this many writes to a path, and gives the moment at which the last arrived. */
export async function arrival({ github }: Stage, path: string, count = 1): Promise<number> {
  const find = (): SeenRequest | undefined =>
    github.requests.filter((seen) => seen.method === 'POST' && seen.path.endsWith(path))[count - 1];
  return (await eventually(find, { what: `write ${count} to ${path}`, timeout: 120_000 })).at;
}
