import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Meter } from '../domain/usage.ts';
import type { Commits } from '../git/transfer.ts';
import { describeError } from './agent/failure.ts';
import { launchAgent } from './agent/launch.ts';
import type { AgentSettings } from './agent/profile.ts';
import { Progress } from './agent/progress.ts';
import { AgentSession } from './agent/session.ts';
import type { ToolAnswer, ToolCall } from './control-api.ts';
import { excerpt } from './excerpt.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import { SharedCheckout } from './shared-checkout.ts';
import { routerTools } from './tool-schemas.ts';
import { serveTools, type ToolServer } from './tool-server.ts';
import { removeTree } from './workspace/directories.ts';
import { Seed } from './workspace/seed.ts';

const REMINDER = 'You have not decided yet. Call the `decide` tool now: nothing else that you say is read.';

export interface RouterOptions {
  /** The router's own. It keeps checkouts and scratch homes there. */
  readonly dir: string;
  readonly sandbox: Sandbox;
  readonly agent: AgentSettings;
  readonly redact: (text: string) => string;
}

export interface EvalRequest {
  readonly prompt: string;
  /** The default branch, less the commits that the router has. */
  readonly checkout: (have: string[]) => Promise<Commits>;
  readonly callTool: (call: ToolCall) => Promise<ToolAnswer>;
  readonly decided: () => boolean;
  /** For the gateway. It aborts the Eval's signal itself, at a cap or a fault. */
  readonly meter: Meter;
}

export interface Router {
  /** Returns once the router has decided and its processes are dead. Throws if it did not decide. */
  judge(request: EvalRequest, signal: AbortSignal): Promise<{ cost?: number }>;
  close(): Promise<void>;
}

export async function createRouter(options: RouterOptions): Promise<Router> {
  const { sandbox, redact } = options;
  await mkdir(options.dir, { recursive: true, mode: 0o700 });
  const scratch = join(await realpath(options.dir), 'scratch');
  await removeTree(sandbox, scratch);
  const checkout = new SharedCheckout(scratch, sandbox, new Seed(join(scratch, 'seed')));
  const closing = new AbortController();
  const underWay = new Set<Promise<unknown>>();

  async function judge(request: EvalRequest, signal: AbortSignal): Promise<{ cost?: number }> {
    const root = join(scratch, randomUUID());
    try {
      return await checkout.use(request.checkout, signal, (repo) =>
        runEval(options, { root, repo }, request, signal),
      );
    } catch (error) {
      const reason = signal.aborted ? 'it was stopped first.' : excerpt(redact(describeError(error)), 3000);
      throw new Error(`The router did not decide: ${reason}`, { cause: error });
    } finally {
      await removeTree(sandbox, root);
    }
  }

  return {
    judge(request, signal) {
      const judging = judge(request, AbortSignal.any([signal, closing.signal]));
      underWay.add(judging);
      return judging.finally(() => underWay.delete(judging));
    },
    async close() {
      closing.abort();
      await Promise.allSettled(underWay);
      await removeTree(sandbox, scratch);
    },
  };
}

async function runEval(
  { sandbox, agent, redact }: RouterOptions,
  { root, repo }: { root: string; repo: string },
  request: EvalRequest,
  signal: AbortSignal,
): Promise<{ cost?: number }> {
  signal.throwIfAborted();
  const aborted = once(signal, 'abort');
  const progress = new Progress();
  // Whatever the model would say after its decision is read by nobody.
  const answered = new Promise<void>((resolve) =>
    progress.on('stepped', () => request.decided() && resolve()),
  );
  const tools = await serveTools({ tools: routerTools, call: request.callTool, redact });
  let session: AgentSession | undefined;
  try {
    const launched = await launchAgent(sandbox, agent, {
      cwd: repo,
      mayEdit: false,
      home: join(root, 'home'),
      tmp: join(root, 'tmp'),
      state: join(root, 'agent'),
      env: {},
      hosts: [],
      readable: [],
      reaches: [tools.port],
    });
    session = new AgentSession(launched, (update) => progress.note(update));
    await Promise.race([converse(session, tools, request), answered, aborted]);
    if (!signal.aborted) await session.leave();
  } catch (error) {
    if (!request.decided()) throw error;
  } finally {
    await Promise.all([tools.close(), session?.kill()]);
  }
  if (!request.decided()) throw new Error('it ended its turn twice without a valid call of `decide`.');
  return progress.cost === undefined ? {} : { cost: progress.cost };
}

async function converse(session: AgentSession, tools: ToolServer, request: EvalRequest): Promise<void> {
  await session.open({ tools: tools.address });
  await session.prompt(request.prompt);
  if (!request.decided()) await session.prompt(REMINDER);
}
