import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { Budgets } from '../../../src/domain/budgets.ts';
import type { CommandResult } from '../../../src/domain/turn.ts';
import type { Cap, ModelFault, ModelRequest } from '../../../src/domain/usage.ts';
import { openGateway } from '../../../src/gateway/index.ts';
import type {
  Brief,
  ControlApi,
  LogEntry,
  Steering,
  Terms,
  ToolCall,
} from '../../../src/runner/control-api.ts';
import {
  createAgentRouter,
  createRunner,
  type AgentSettings,
  type RunnerOptions,
} from '../../../src/runner/index.ts';
import { openSandbox, type SandboxOptions } from '../../../src/runner/sandbox/index.ts';
import { asImage, png } from '../../support/pictures.ts';
import { line, never, openRemote, type TestRemote } from '../git/remote.ts';

export const SECRET = 'sk-not-for-logs';
export const TICKET = 'T-1';

const HOUR = 3_600_000;
const redact = (text: string) => text.replaceAll(SECRET, '[redacted]');

/** Control as a runner sees it: a real mirror, and lists in place of the ledger. */
export class RecordingControl implements ControlApi {
  brief: Brief | undefined = { prompt: 'Fix the typo', inputs: ['request'] };
  cap: Cap | undefined;
  readonly waiting: Steering[] = [];
  readonly sessions: string[] = [];
  readonly calls: (ToolCall & { ticket: string })[] = [];
  readonly log: LogEntry[] = [];
  readonly costs: number[] = [];
  readonly requests = new Map<string, ModelRequest>();
  /** The epochs of the turns whose model answered. */
  readonly answered: number[] = [];
  readonly jobs: { job: string; started?: string; result?: CommandResult }[] = [];
  readonly #mirror: TestRemote['mirror'];
  readonly #terms: Terms;

  constructor(mirror: TestRemote['mirror'], terms: Terms) {
    this.#terms = terms;
    this.#mirror = mirror;
  }

  terms: ControlApi['terms'] = async () => this.#terms;
  fetchCommits: ControlApi['fetchCommits'] = (_, have) => this.#mirror.commits(line, have);
  fetchHandedIn: ControlApi['fetchHandedIn'] = (_, commit, have) => this.#mirror.bundle(commit, have);
  handIn: ControlApi['handIn'] = ({ ticket }, commit, bundle) =>
    this.#mirror.takeIn(ticket, line, commit, bundle);
  fetchLfs: ControlApi['fetchLfs'] = async (_, pointers) => this.#mirror.lfs.stream(pointers);
  handInLfs: ControlApi['handInLfs'] = (_, pointer, content) => this.#mirror.lfs.takeIn(pointer, content);
  fetchSubmodule: ControlApi['fetchSubmodule'] = (_, chain) =>
    this.#mirror.submodule(line, chain, { isPublic: () => false });
  beginTurn: ControlApi['beginTurn'] = async () => this.brief;
  sessionOpened: ControlApi['sessionOpened'] = async (_, session) => void this.sessions.push(session);
  steering: ControlApi['steering'] = async () => this.waiting.shift();
  /** A picture's address is the width of its image. */
  fetchPictures: ControlApi['fetchPictures'] = async (_, pictures, takesImages) => ({
    text: 'There are pictures.',
    images: takesImages ? pictures.map(({ address }) => asImage(png(Number(address)))) : [],
  });
  checklist = [];
  checklistChanged: ControlApi['checklistChanged'] = async (_, items) => void (this.checklist = items);
  appendLog: ControlApi['appendLog'] = async (_, entry) => void this.log.push(entry);
  spent: ControlApi['spent'] = async (_, cost) => void this.costs.push(cost);
  admitRequest: ControlApi['admitRequest'] = async () => this.cap;
  recordRequest: ControlApi['recordRequest'] = async (_, request) => {
    this.requests.set(request.id, request);
    return this.cap;
  };
  modelAnswered: ControlApi['modelAnswered'] = async ({ epoch }) => void this.answered.push(epoch);
  jobStarted: ControlApi['jobStarted'] = async (_, job, started) => void this.jobs.push({ job, started });
  jobEnded: ControlApi['jobEnded'] = async (_, job, result) => void this.jobs.push({ job, result });
  callTool: ControlApi['callTool'] = async ({ ticket }, call) => {
    this.calls.push({ ...call, ticket });
    return { refused: false, text: 'Recorded.' };
  };

  /** The next turn resumes the newest session. */
  resumeWith(prompt: string, session = this.sessions.at(-1) ?? '') {
    this.brief = { prompt: 'A full briefing', resume: { session, prompt }, inputs: ['follow-up'] };
  }
}

export interface RigOptions {
  agent: Omit<AgentSettings, 'env' | 'hosts'> & { env?: Record<string, string>; mounts?: string[] };
  kind?: 'none' | 'bubblewrap';
  limits?: SandboxOptions['limits'];
  registries?: string[];
  warm?: RunnerOptions['warm'];
  /** Hears the gateway's warnings, which otherwise fail the test. */
  warn?: (message: string) => void;
  budgets?: Partial<Budgets>;
  workspace?: { prepare?: string; check?: string; env?: Record<string, string> };
}

/** A runner and a router on real git and a real sandbox. */
export async function openRig({
  agent,
  kind = 'none',
  limits,
  registries,
  budgets,
  workspace,
  warm,
  warn = assert.fail,
}: RigOptions) {
  const git = await openRemote();
  const { dir } = git;
  const sandbox = await openSandbox({
    kind,
    dir: join(dir, 'sandbox'),
    hidden: [dir],
    limits,
    mounts: agent.mounts ?? [],
  }).catch((error) => {
    git.remove();
    throw error;
  });
  const terms = {
    repository: 'github-1',
    workspace: { timeout: HOUR, ...workspace },
    budgets: { turn: HOUR, silence: HOUR, steering: HOUR, jobAnswer: HOUR, ...budgets },
  };
  const control = new RecordingControl(git.mirror, terms);
  const gateway = await openGateway({ warn, env: {}, timings: { retries: [10, 10] } });
  const options = {
    dir: join(dir, 'tickets'),
    sandbox,
    gateway,
    agent: { env: { MODEL_API_KEY: SECRET }, hosts: [], ...agent },
    agentWith: (choice) => ({ ...options.agent, ...choice }),
    warm,
    warmAfter: 0,
    control,
    access: { env: {}, hosts: [], registries, readable: [] },
    redact,
  } as RunnerOptions;
  const runner = await createRunner(options);
  const router = await createAgentRouter({ ...options, dir: join(dir, 'router') });
  const routerFaults: ModelFault[] = [];
  let epoch = 0;

  return {
    git,
    control,
    runner,
    router,
    routerFaults,
    gateway,
    options,
    /** Read at each use, so a test may change one between turns. */
    budgets: terms.budgets,
    prepare: (ticket = TICKET) => runner.prepare(ticket, never),
    /** Its result, with the cost that control was told of. */
    async turn(signal = never) {
      const result = await runner.turn({ ticket: TICKET, epoch: ++epoch }, signal);
      const cost = control.costs.shift();
      return { ...result, ...(cost && { cost }) };
    },
    steer(prompt: string, input = 'comment', pictures?: Steering['pictures']) {
      control.waiting.push({ prompt, pictures, inputs: [input] });
      return runner.steer({ ticket: TICKET, epoch });
    },
    /** An Eval that counts as decided after any call of `decide`. */
    judge(question = 'Judge this message', signal = never) {
      let decided = false;
      const fetch = (have: string[]) => git.mirror.commits({ base: 'main', branch: 'main' }, have);
      const callTool = (call: ToolCall) => {
        decided ||= call.tool === 'decide';
        return control.callTool({ ticket: 'none', epoch: 0 }, call);
      };
      const meter = {
        admit: () => control.admitRequest('none'),
        record: (request: ModelRequest) => control.recordRequest('none', request),
        fault: (fault: ModelFault) => void routerFaults.push(fault),
      };
      const prompt = { instructions: 'You are the router.', question };
      return router.judge(
        { prompt, code: { repository: terms.repository, fetch }, callTool, decided: () => decided, meter },
        signal,
      );
    },
    async close() {
      await Promise.all([runner.close(), router.close()]);
      await Promise.all([sandbox.close(), gateway.close()]);
      git.remove();
    },
  };
}

export type Rig = Awaited<ReturnType<typeof openRig>>;
