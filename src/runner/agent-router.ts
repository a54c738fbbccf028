import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { modelEndpoint } from '../gateway/endpoint.ts';
import type { Gateway } from '../gateway/index.ts';
import { behindGateway } from './agent/behind-gateway.ts';
import { AgentFailure } from './agent/failure.ts';
import { launchAgent } from './agent/launch.ts';
import type { AgentSettings } from './agent/profile.ts';
import { Progress } from './agent/progress.ts';
import { AgentSession } from './agent/session.ts';
import { type EvalRequest, REMINDER, type Router, supervised, Undecided, withGrant } from './router.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import { SharedCheckout } from './shared-checkout.ts';
import { routerTools, toolsFor } from './tool-schemas.ts';
import { serveTools, type ToolServer } from './tool-server.ts';
import { ConfinedGit } from './workspace/confined-git.ts';
import { removeTree } from './workspace/directories.ts';
import { Seeds } from './workspace/seed.ts';

interface AgentRouterOptions {
  /** The router's own. It keeps checkouts and scratch homes there. */
  readonly dir: string;
  readonly sandbox: Sandbox;
  readonly gateway: Gateway;
  readonly agent: AgentSettings;
  readonly redact: (text: string) => string;
}

interface EvalDirectories {
  readonly root: string;
  readonly repo: string;
}

/** A router that starts a coding agent for each Eval, in a read-only checkout. */
export async function createAgentRouter(options: AgentRouterOptions): Promise<Router> {
  const { sandbox, redact } = options;
  await mkdir(options.dir, { recursive: true, mode: 0o700 });
  const scratch = join(await realpath(options.dir), 'scratch');
  await removeTree(sandbox, scratch);
  const seeds = await Seeds.open(join(scratch, 'seeds'));
  const checkouts = new Map<string, SharedCheckout>();

  function checkoutOf(repository: string): SharedCheckout {
    const checkout = checkouts.get(repository) ?? new SharedCheckout(scratch, sandbox, seeds.of(repository));
    checkouts.set(repository, checkout);
    return checkout;
  }

  async function judge(request: EvalRequest, signal: AbortSignal): Promise<{ cost?: number }> {
    const root = join(scratch, randomUUID());
    const runIn = (repo: string): Promise<{ cost?: number }> =>
      runMetered(options, { root, repo }, request, signal);
    const { code } = request;
    try {
      if (code) return await checkoutOf(code.repository).use(code.fetch, signal, runIn);
      return await runIn(await blankCheckout(sandbox, join(root, 'repo'), signal));
    } finally {
      await removeTree(sandbox, root);
    }
  }
  return supervised({ kind: 'agent', judge, close: () => removeTree(sandbox, scratch) }, redact);
}

/** An agent needs a checkout to start in, or it looks for one in the directories above. */
async function blankCheckout(sandbox: Sandbox, dir: string, signal: AbortSignal): Promise<string> {
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const steps = ['git init --quiet --template='];
  await new ConfinedGit(sandbox, dir, signal).run({ purpose: 'make an empty checkout', steps });
  return dir;
}

/** Outside the gateway, the agent's own word is all that is known of cost and of the provider's failures. */
async function runMetered(
  options: AgentRouterOptions,
  directories: EvalDirectories,
  request: EvalRequest,
  signal: AbortSignal,
): Promise<{ cost?: number }> {
  const { gateway, agent } = options;
  const endpoint = modelEndpoint(agent);
  if (endpoint) {
    await withGrant({ gateway, endpoint }, request.meter, (grant) =>
      runAgent({ ...options, agent: behindGateway(agent, endpoint, grant) }, directories, request, signal),
    );
    return {};
  }
  return runAgent(options, directories, request, signal).catch((error: unknown) => {
    if (error instanceof AgentFailure && error.fault) request.meter.fault(error.fault);
    throw error;
  });
}

async function runAgent(
  { sandbox, agent, redact }: AgentRouterOptions,
  { root, repo }: EvalDirectories,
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
  const tools = await serveTools({
    tools: toolsFor(request.prompt, routerTools),
    call: request.callTool,
    redact,
  });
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
  if (!request.decided()) throw new Undecided('it ended its turn twice without a valid call of `decide`.');
  return progress.cost === undefined ? {} : { cost: progress.cost };
}

async function converse(session: AgentSession, tools: ToolServer, request: EvalRequest): Promise<void> {
  await session.open({ tools: tools.address });
  const { instructions, question } = request.prompt;
  await session.prompt(`${instructions}\n\n${question}`, await request.pictures?.(session.takesImages));
  if (!request.decided()) await session.prompt(REMINDER);
}
