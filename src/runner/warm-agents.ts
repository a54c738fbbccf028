// A warm agent is started ahead of its turn, and has never had a prompt. So no model's command has run in it, and it
// knows nothing but its ticket's own session. The agent of a turn that has ended is never kept.
import { freemem } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import pTimeout from 'p-timeout';
import type { CommandResult } from '../domain/turn.ts';
import { startsWarm } from './agent/launch.ts';
import type { RunnerOptions } from './runner.ts';
import { type AgentSpec, type TicketResources, WorkerAgent } from './worker-agent.ts';

/** `agent.warm`. */
export interface WarmLimits {
  /** How many a runner keeps at once. */
  readonly max: number;
  /** Milliseconds for which each is kept. */
  readonly keep: number;
}

const LEAST_FREE_MEMORY = 2 * 2 ** 30;
/** One that has not opened its session by then is ended, since until then it is not frozen. */
const LONGEST_START_MS = 60_000;

/** Holds one runner's warm agents to their number and their time, and to the memory that work can spare. */
export class WarmAgents {
  readonly #limits: WarmLimits;
  /** Oldest first, each with its expiry. */
  readonly #kept = new Map<WarmAgent, NodeJS.Timeout>();

  constructor(limits: WarmLimits) {
    this.#limits = limits;
  }

  get allowsAnother(): boolean {
    const memory = Math.min(freemem(), process.constrainedMemory() || Infinity);
    return this.#limits.max > 0 && memory >= LEAST_FREE_MEMORY;
  }

  /** The oldest gives way to it. */
  add(agent: WarmAgent): void {
    const { max, keep } = this.#limits;
    this.remove(agent);
    this.#kept.set(agent, setTimeout(() => this.#end(agent), keep).unref());
    for (const oldest of [...this.#kept.keys()].slice(0, -max)) this.#end(oldest);
  }

  remove(agent: WarmAgent): void {
    clearTimeout(this.#kept.get(agent));
    this.#kept.delete(agent);
  }

  #end(agent: WarmAgent): void {
    this.remove(agent);
    void agent.discard();
  }
}

interface Started {
  readonly agent: WorkerAgent;
  readonly spec: AgentSpec;
  readonly mounted: readonly number[];
}

/** One ticket's warm agent, if it has one. A failure to start is left for the turn, which meets it again and reports it. */
export class WarmAgent {
  readonly #resources: TicketResources;
  readonly #options: RunnerOptions;
  readonly #all: WarmAgents;
  /** Two agents must never share the ticket's state directory. */
  readonly #oneAtATime = pLimit(1);
  #started: Started | undefined;

  constructor(resources: TicketResources, options: RunnerOptions, all: WarmAgents) {
    this.#resources = resources;
    this.#options = options;
    this.#all = all;
  }

  /** For a ticket that may never open. Its directory goes with the agent, unless `prepare` has claimed that. */
  startAhead(spec: AgentSpec): Promise<void> {
    return this.#oneAtATime(async () => {
      if (!this.#resources.workspace.isUnused()) return;
      await this.#start(spec);
      this.#keep();
    });
  }

  /** Has a new ticket's agent start while its clone is made. Meanwhile it counts as that slot's worker. */
  async startBeside(spec: AgentSpec, prepare: () => Promise<CommandResult>): Promise<CommandResult> {
    const { workspace } = this.#resources;
    await this.#oneAtATime(async () => {
      this.#all.remove(this);
      if (workspace.isUnused()) await this.#start(spec);
      await workspace.claim();
    });
    let result: CommandResult | undefined;
    try {
      return (result = await prepare());
    } finally {
      await (result?.passed ? this.#oneAtATime(() => this.#keep()) : this.discard());
    }
  }

  /** After a turn, for the next. */
  startAgain(spec: AgentSpec): Promise<void> {
    return this.#oneAtATime(async () => {
      await this.#start(spec);
      this.#keep();
    });
  }

  /** Gives it up to a turn, if it is what that turn would start. Otherwise it is dead when this returns. */
  take(spec: AgentSpec): Promise<WorkerAgent | undefined> {
    return this.#oneAtATime(async () => {
      if (!this.#fits(spec)) await this.#end();
      const agent = this.#started?.agent;
      await agent?.launched.process.thaw().catch(() => this.#end());
      return this.#letGo();
    });
  }

  discard(): Promise<void> {
    return this.#oneAtATime(() => this.#end());
  }

  /** Keeps the one that it has, if that fits. */
  async #start(spec: AgentSpec): Promise<void> {
    if (this.#fits(spec)) return;
    await this.#end();
    if (!this.#all.allowsAnother || !startsWarm(spec.settings)) return;
    const { workspace } = this.#resources;
    try {
      if (workspace.isUnused()) await workspace.reserve();
      const mounted = workspace.inodes();
      const agent = await WorkerAgent.start(spec, this.#resources, this.#options);
      this.#started = { agent, spec, mounted };
      void this.#freezeOnceOpen(agent);
    } catch {
      await this.#end();
    }
  }

  async #freezeOnceOpen(agent: WorkerAgent): Promise<void> {
    const opening = pTimeout(agent.opened, { milliseconds: LONGEST_START_MS, message: false });
    const session = await opening.catch(() => undefined);
    await this.#oneAtATime(async () => {
      if (this.#started?.agent !== agent) return;
      await (session === undefined ? this.#end() : agent.launched.process.freeze().catch(() => this.#end()));
    });
  }

  #keep(): void {
    if (this.#started) this.#all.add(this);
  }

  #fits(spec: AgentSpec): boolean {
    if (!this.#started || this.#started.agent.hasFailed) return false;
    const { spec: had, mounted } = this.#started;
    return isDeepStrictEqual([had, mounted], [spec, this.#resources.workspace.inodes()]);
  }

  /** What cannot be removed now is removed at the next start. */
  async #end(): Promise<void> {
    await this.#letGo()?.close();
    await this.#resources.workspace.removeIfReserved().catch(() => undefined);
  }

  #letGo(): WorkerAgent | undefined {
    const agent = this.#started?.agent;
    this.#started = undefined;
    this.#all.remove(this);
    return agent;
  }
}
