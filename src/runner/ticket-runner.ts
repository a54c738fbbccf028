import { join } from 'node:path';
import type { CommandResult, TurnResult } from '../domain/turn.ts';
import type { Terms, TurnId } from './control-api.ts';
import { Jobs } from './jobs.ts';
import type { CheckRun, RunnerOptions } from './runner.ts';
import { RunningTurn } from './turn.ts';
import { WarmAgent, type WarmAgents } from './warm-agents.ts';
import { type AgentSpec, agentSpec, type TicketResources } from './worker-agent.ts';
import { accessUnder, placeIn } from './workspace/access.ts';
import type { BuildTerms } from './workspace/build.ts';
import { startCommand } from './workspace/command.ts';
import { DependencyCache } from './workspace/dependencies/cache.ts';
import type { DependencyStore } from './workspace/dependencies/store.ts';
import { type Fetch, type PrepareTerms, Workspace } from './workspace/index.ts';
import { linkedSource } from './workspace/linked-content.ts';
import type { Seeds } from './workspace/seed.ts';

/** By then a ticket that goes straight on, or ends, has mostly done so, and a start holds up no delivery. */
const WARM_AFTER_MS = 2000;

/** What a runner's tickets share. */
export interface RunnerStores {
  readonly seeds: Seeds;
  readonly dependencies: DependencyStore;
  readonly warmAgents: WarmAgents;
}

/** All that runs for one ticket on this machine. */
export class TicketRunner {
  readonly #ticket: string;
  readonly #options: RunnerOptions;
  readonly #stores: RunnerStores;
  readonly #resources: TicketResources;
  readonly #warm: WarmAgent;
  readonly #tasks = { prepare: new LatestTask(), turn: new LatestTask(), check: new LatestTask() };
  readonly #fetch: Fetch = (have, clone) => this.#options.control.fetchCommits(this.#ticket, have, clone);
  #turn: RunningTurn | undefined;
  #warmSoon: NodeJS.Timeout | undefined;
  /** Set from the first look at an idle clone until it is used again, so that it is looked at once. */
  #eviction: Promise<unknown> | undefined;

  constructor(ticket: string, options: RunnerOptions, stores: RunnerStores) {
    if (!/^[\w-]+$/.test(ticket)) throw new Error(`${JSON.stringify(ticket)} is not a ticket id.`);
    const { dir, sandbox, control, access, redact } = options;
    const root = join(dir, ticket);
    const workspace = new Workspace({ root, sandbox, linked: linkedSource(control, ticket) });
    const jobs = new Jobs({
      ticket,
      control,
      // A job has neither the agent's variables nor its state directory, and so no model key or login.
      async start(command, ports) {
        const place = placeIn(sandbox, workspace, accessUnder(await control.terms(ticket), access));
        return startCommand(sandbox, { ...place, ...ports, command });
      },
      redact,
    });
    this.#ticket = ticket;
    this.#options = options;
    this.#stores = stores;
    this.#resources = { root, workspace, jobs };
    this.#warm = new WarmAgent(this.#resources, options, stores.warmAgents);
  }

  async warmUp(terms: Terms): Promise<void> {
    if (!this.#isBusy) await this.#warm.startAhead(agentSpec(terms, this.#options));
  }

  async prepare(signal: AbortSignal): Promise<CommandResult> {
    if (this.#eviction) await this.#afterEviction();
    const { control } = this.#options;
    return this.#tasks.prepare.run(signal, async (signal) => {
      const terms = await control.terms(this.#ticket);
      signal.throwIfAborted();
      const request = {
        fetch: this.#fetch,
        seed: this.#stores.seeds.of(terms.repository),
        ...this.#buildTerms(terms),
        latestTerms: async (): Promise<PrepareTerms> => {
          const latest = await control.terms(this.#ticket);
          return { command: latest.workspace.prepare, ...this.#buildTerms(latest) };
        },
      };
      const prepare = (): Promise<CommandResult> => this.#resources.workspace.prepare(request, signal);
      return this.#redacted(await this.#warm.startBeside(agentSpec(terms, this.#options), prepare));
    });
  }

  async turn(id: TurnId, signal: AbortSignal): Promise<TurnResult> {
    // An activity that comes late must not kill its successor.
    if (this.#turn && this.#turn.id.epoch > id.epoch) return { ending: { kind: 'refused' }, read: [] };
    const turn = new RunningTurn(id, this.#resources, this.#options, this.#warm);
    this.#turn = turn;
    try {
      return await this.#tasks.turn.run(signal, async (signal) => {
        clearTimeout(this.#warmSoon);
        if (this.#eviction) await this.#afterEviction();
        const result = await turn.run(signal);
        const next = result.ending.kind === 'finished' && turn.nextAgent;
        const { warmAfter = WARM_AFTER_MS } = this.#options;
        if (next) this.#warmSoon = setTimeout(() => void this.#warmAgain(next), warmAfter).unref();
        return result;
      });
    } finally {
      if (this.#turn === turn) this.#turn = undefined;
    }
  }

  async steer({ epoch }: TurnId): Promise<void> {
    if (this.#turn?.id.epoch === epoch) await this.#turn.steer();
  }

  check(commit: string, signal: AbortSignal): Promise<CheckRun | undefined> {
    const { control } = this.#options;
    return this.#tasks.check.run(signal, async (signal) => {
      const terms = await control.terms(this.#ticket);
      const { check: command, prepare } = terms.workspace;
      // It was taken out of the settings after the delivery was inspected.
      if (!command) return undefined;
      signal.throwIfAborted();
      const { workspace } = this.#resources;
      const bundle = await control.fetchHandedIn(this.#ticket, commit, await workspace.sharedTips());
      const check = { commit, bundle, command, prepare, ...this.#buildTerms(terms) };
      return { command, result: this.#redacted(await workspace.check(check, signal)) };
    });
  }

  /** A turn or a `prepare` that comes meanwhile waits for it. */
  async evict(): Promise<void> {
    if (this.#eviction || this.#turn || this.#tasks.prepare.isBusy) return;
    const { signal } = new AbortController();
    this.#eviction = this.#tasks.prepare.run(signal, async (signal) => {
      await this.#discardWarm();
      await this.#resources.workspace.evict(this.#fetch, signal);
    });
    await this.#eviction;
  }

  async killJobs(ids: readonly string[]): Promise<void> {
    await Promise.all(ids.map((id) => this.#resources.jobs.kill(id)));
  }

  async close(): Promise<void> {
    this.#resources.jobs.stopReportingKills();
    await this.release();
  }

  async release(): Promise<void> {
    // The turn goes first, since it could start another job.
    await Promise.all(Object.values(this.#tasks).map((task) => task.cancel()));
    await Promise.all([this.#resources.jobs.killAll(), this.#discardWarm()]);
  }

  async remove(): Promise<void> {
    await this.release();
    await this.#resources.workspace.remove();
  }

  /** A turn has an agent of its own, and `prepare` may be removing the directories. */
  get #isBusy(): boolean {
    return this.#tasks.turn.isBusy || this.#tasks.prepare.isBusy;
  }

  async #warmAgain(spec: AgentSpec): Promise<void> {
    if (!this.#isBusy) await this.#warm.startAgain(spec);
  }

  #discardWarm(): Promise<void> {
    clearTimeout(this.#warmSoon);
    return this.#warm.discard();
  }

  async #afterEviction(): Promise<void> {
    await this.#eviction?.catch(() => undefined);
    this.#eviction = undefined;
  }

  #buildTerms(terms: Terms): BuildTerms {
    return {
      timeout: terms.workspace.timeout,
      access: accessUnder(terms, this.#options.access),
      cache: terms.isFork ? undefined : new DependencyCache(this.#stores.dependencies, terms.repository),
    };
  }

  #redacted({ passed, output }: CommandResult): CommandResult {
    return { passed, output: this.#options.redact(output) };
  }
}

/** Runs one piece of work at a time. New work interrupts the old, and starts when that has ended. */
class LatestTask {
  #latest: { readonly interrupt: AbortController; readonly ended: Promise<unknown> } | undefined;
  #underWay = 0;

  get isBusy(): boolean {
    return this.#underWay > 0;
  }

  run<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const interrupt = new AbortController();
    const result = this.cancel().then(() => work(AbortSignal.any([signal, interrupt.signal])));
    this.#underWay += 1;
    this.#latest = { interrupt, ended: result.catch(() => undefined).then(() => (this.#underWay -= 1)) };
    return result;
  }

  async cancel(): Promise<void> {
    this.#latest?.interrupt.abort();
    await this.#latest?.ended;
  }
}
