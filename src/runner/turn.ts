import { once } from 'node:events';
import type { Picture, ShownPictures } from '../domain/picture.ts';
import type { TurnEnding, TurnResult } from '../domain/turn.ts';
import { Checklist } from './agent/checklist.ts';
import { describeError } from './agent/failure.ts';
import { Progress } from './agent/progress.ts';
import { Transcript } from './agent/transcript.ts';
import type { Brief, Steering, Terms, TurnId } from './control-api.ts';
import { withPictures } from './pictures.ts';
import type { RunnerOptions } from './runner.ts';
import { describeSandbox } from './sandbox-note.ts';
import { Steerer } from './steerer.ts';
import { TurnModel } from './turn-model.ts';
import { describeEnding, withNotice } from './turn-notes.ts';
import type { WarmAgent } from './warm-agents.ts';
import { watchTurn } from './watchdog.ts';
import { type AgentSpec, agentSpec, type TicketResources, WorkerAgent } from './worker-agent.ts';
import { callWorkerTool } from './worker-tools.ts';

/** One prompt to a worker, from bringing its clone up to date until its processes are dead. */
export class RunningTurn {
  readonly id: TurnId;
  readonly #resources: TicketResources;
  readonly #options: RunnerOptions;
  readonly #warm: WarmAgent;
  readonly #progress = new Progress();
  readonly #transcript: Transcript;
  readonly #checklist: Checklist;
  readonly #model: TurnModel;
  readonly #over = new AbortController();
  readonly #ended = once(this.#over.signal, 'abort');
  #ending: TurnEnding | undefined;
  #steerer: Steerer | undefined;
  #agent: WorkerAgent | undefined;
  #spec: AgentSpec | undefined;
  #prompted: { readonly session: string; readonly inputs: readonly string[] } | undefined;
  #steerOncePrompted = false;
  #wasSteered = false;

  constructor(id: TurnId, resources: TicketResources, options: RunnerOptions, warm: WarmAgent) {
    const { control, redact } = options;
    this.id = id;
    this.#resources = resources;
    this.#options = options;
    this.#warm = warm;
    this.#transcript = new Transcript((entry) => control.appendLog(id.ticket, entry), redact);
    this.#checklist = new Checklist((items) => control.checklistChanged(id, items), redact);
    const end = (ending: TurnEnding): void => void this.#end(ending);
    this.#model = new TurnModel({ id, root: resources.root, progress: this.#progress, end }, options);
  }

  /** The agent that the next turn will need, unless its terms change. */
  get nextAgent(): AgentSpec | undefined {
    return this.#spec && this.#prompted && { ...this.#spec, resume: this.#prompted.session };
  }

  async run(signal: AbortSignal): Promise<TurnResult> {
    const interrupt = (): void => void this.#end({ kind: 'interrupted' });
    if (signal.aborted) interrupt();
    signal.addEventListener('abort', interrupt, { signal: this.#over.signal });

    const ending = this.#end(await this.#work().catch((error: unknown) => this.#model.endingFor(error)));
    const exited = await this.#close(ending);
    // If control cannot be told of a cost that the agent reported, the next turn tells it.
    await this.#model.close(ending, this.#prompted?.session, exited).catch(() => undefined);
    return { ending, read: await this.#read(ending) };
  }

  async steer(): Promise<void> {
    if (this.#prompted) await this.#steerer?.offer();
    else this.#steerOncePrompted = true;
  }

  /** The first ending stands. */
  #end(ending: TurnEnding): TurnEnding {
    this.#ending ??= ending;
    this.#steerer?.close();
    this.#over.abort();
    return this.#ending;
  }

  async #work(): Promise<TurnEnding> {
    const { control } = this.#options;
    const { workspace } = this.#resources;
    const { signal } = this.#over;
    signal.throwIfAborted();
    if (!(await workspace.isPrepared())) return { kind: 'unprepared' };
    const notice = await workspace.sync(
      (have, clone) => control.fetchCommits(this.id.ticket, have, clone),
      signal,
    );
    const terms = await control.terms(this.id.ticket);
    const { budgets } = terms;
    const preparedBy = await workspace.preparedBy();
    signal.throwIfAborted();
    const brief = await control.beginTurn(this.id);
    if (!brief) return { kind: 'refused' };
    signal.throwIfAborted();

    this.#steerer = new Steerer({
      progress: this.#progress,
      fetch: () => control.steering(this.id),
      inject: (steering) => this.#inject(steering),
      timeoutMs: budgets.steering,
      onOverdue: () => this.#end({ kind: 'cutShort' }),
    });
    const spec = agentSpec(terms, this.#options, brief.resume?.session);
    this.#spec = spec;
    const sandboxNote = describeSandbox(spec.access, preparedBy);
    const told = withNotice(withNotice(brief, 'Your sandbox', sandboxNote), 'Your branch', notice);
    const warm = await this.#warm.take(spec);
    if (!warm || !(await this.#tryWarm(warm, told, terms)))
      await this.#runAgent(await WorkerAgent.start(spec, this.#resources, this.#options), told, terms);
    return { kind: 'finished' };
  }

  /** False if it failed before it had done or been told anything more, since its wait may be the cause. */
  async #tryWarm(agent: WorkerAgent, brief: Brief, terms: Terms): Promise<boolean> {
    try {
      await this.#runAgent(agent, brief, terms);
      return true;
    } catch (error) {
      if (this.#ending || this.#wasSteered || agent.hasActed) throw error;
      this.#transcript.add(
        'host',
        `The warm agent failed, and a new one replaces it: ${describeError(error)}`,
      );
      this.#prompted = undefined;
      this.#agent = undefined;
      await agent.close();
      return false;
    }
  }

  async #runAgent(agent: WorkerAgent, brief: Brief, terms: Terms): Promise<void> {
    const { budgets } = terms;
    await this.#adopt(agent, terms);
    this.#over.signal.throwIfAborted();
    const unwatch = watchTurn(this.#progress, budgets, (budget) =>
      this.#end(
        budget === 'turn' ? { kind: 'overBudget', budget } : this.#model.endingAfterSilence(budgets.silence),
      ),
    );
    await Promise.race([this.#converse(agent, brief), this.#ended]).finally(unwatch);
  }

  async #adopt(agent: WorkerAgent, { budgets }: Terms): Promise<void> {
    const { control } = this.#options;
    const { workspace, jobs } = this.#resources;
    this.#agent = agent;
    const { process } = agent.launched;
    const reach = (port: number): Promise<void> => process.reach(port);
    const caller = { over: this.#ended, answerWithin: budgets.jobAnswer, reach };
    agent.serve({
      meter: this.#model.meter(),
      callTool: (call) => callWorkerTool({ turn: this.id, control, workspace, jobs, caller }, call),
      hear: (update) => {
        this.#progress.note(update);
        this.#transcript.note(update);
        this.#checklist.note(update);
      },
      note: (text) => this.#transcript.add('host', text),
    });
    void process.overLimit.then((passed) => this.#end({ kind: 'overLimit', ...passed }));
    await this.#model.agentStarted(agent.grant, agent.launched.quirks);
  }

  async #converse(agent: WorkerAgent, brief: Brief): Promise<void> {
    const { resume, inputs } = brief;
    const opened = await agent.opened;
    this.#over.signal.throwIfAborted();
    if (opened !== resume?.session) {
      if (resume) this.#transcript.add('host', `Session ${resume.session} is lost. A new one replaces it.`);
      await this.#options.control.sessionOpened(this.id, opened);
      this.#over.signal.throwIfAborted();
    }

    const { prompt, pictures } = opened === resume?.session ? resume : brief;
    const shown = await this.#show(pictures);
    this.#over.signal.throwIfAborted();
    this.#transcript.add('prompt', withPictures(prompt, shown));
    this.#prompted = { session: opened, inputs };
    const answered = agent.session.prompt(prompt, shown);
    // If control cannot be asked, the messages stay unread and the next turn has them.
    if (this.#steerOncePrompted) this.#steerer?.offer().catch(() => undefined);
    await answered;
  }

  async #inject({ prompt, pictures }: Steering): Promise<boolean> {
    // If control cannot be asked, the message stays unread and the next turn has it.
    const shown = await this.#show(pictures).catch(() => null);
    if (shown === null || this.#ending) return false;
    const taken = (await this.#agent?.session.inject(prompt, shown)) ?? false;
    this.#wasSteered ||= taken;
    if (taken) this.#transcript.add('prompt', withPictures(prompt, shown));
    return taken;
  }

  async #show(pictures: readonly Picture[] = []): Promise<ShownPictures | undefined> {
    if (pictures.length === 0) return undefined;
    const takesImages = this.#agent?.session.takesImages ?? false;
    return this.#options.control.fetchPictures(this.id.ticket, pictures, takesImages);
  }

  /** Says whether the agent exited by itself. */
  async #close(ending: TurnEnding): Promise<boolean> {
    const exited = (await this.#agent?.close(ending.kind !== 'interrupted')) ?? false;
    const note = describeEnding(ending);
    if (note) this.#transcript.add('host', note);
    await Promise.all([this.#transcript.flush(), this.#checklist.flush()]);
    return exited;
  }

  async #read({ kind }: TurnEnding): Promise<string[]> {
    const finished = kind === 'finished';
    const steered = (await this.#steerer?.read(finished)) ?? [];
    const promptReached = finished || this.#progress.actions > 0;
    return promptReached ? [...(this.#prompted?.inputs ?? []), ...steered] : [];
  }
}
