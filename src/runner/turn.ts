import { once } from 'node:events';
import { join } from 'node:path';
import type { Picture, ShownPictures } from '../domain/picture.ts';
import type { TurnEnding, TurnResult } from '../domain/turn.ts';
import { Checklist } from './agent/checklist.ts';
import { describeError } from './agent/failure.ts';
import { launchAgent, type LaunchedAgent } from './agent/launch.ts';
import { Progress } from './agent/progress.ts';
import { AgentSession } from './agent/session.ts';
import { Transcript } from './agent/transcript.ts';
import type { Brief, Steering, Terms, TurnId } from './control-api.ts';
import { noteDenials } from './denials.ts';
import type { Jobs } from './jobs.ts';
import { withPictures } from './pictures.ts';
import type { RunnerOptions } from './runner.ts';
import { describeSandbox } from './sandbox-note.ts';
import { Steerer } from './steering.ts';
import { workerTools } from './tool-schemas.ts';
import { serveTools, type ToolServer } from './tool-server.ts';
import { TurnModel } from './turn-model.ts';
import { describeEnding, withNotice } from './turn-notes.ts';
import { watchTurn } from './watchdog.ts';
import { callWorkerTool } from './worker-tools.ts';
import { accessUnder, type CommandAccess } from './workspace/access.ts';
import type { Workspace } from './workspace/index.ts';

/** What a ticket keeps on this runner from turn to turn. */
export interface TicketResources {
  readonly root: string;
  readonly workspace: Workspace;
  readonly jobs: Jobs;
}

/** One prompt to a worker, from bringing its clone up to date until its processes are dead. */
export class RunningTurn {
  readonly id: TurnId;
  readonly #resources: TicketResources;
  readonly #options: RunnerOptions;
  readonly #progress = new Progress();
  readonly #transcript: Transcript;
  readonly #checklist: Checklist;
  readonly #model: TurnModel;
  readonly #over = new AbortController();
  readonly #ended = once(this.#over.signal, 'abort');
  #ending: TurnEnding | undefined;
  #steerer: Steerer | undefined;
  #tools: ToolServer | undefined;
  #agent: { readonly launched: LaunchedAgent; readonly session: AgentSession } | undefined;
  #prompted: { readonly session: string; readonly inputs: readonly string[] } | undefined;
  #steerOncePrompted = false;

  constructor(id: TurnId, resources: TicketResources, options: RunnerOptions) {
    const { control, redact } = options;
    this.id = id;
    this.#resources = resources;
    this.#options = options;
    this.#transcript = new Transcript((entry) => control.appendLog(id.ticket, entry), redact);
    this.#checklist = new Checklist((items) => control.checklistChanged(id, items), redact);
    const end = (ending: TurnEnding): void => void this.#end(ending);
    this.#model = new TurnModel({ id, root: resources.root, progress: this.#progress, end }, options);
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
    const access = accessUnder(terms, this.#options.access);
    const sandboxNote = describeSandbox(access, await workspace.preparedBy());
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
    const { session, tools } = await this.#startAgent(terms, access);
    signal.throwIfAborted();
    const unwatch = watchTurn(this.#progress, budgets, (budget) =>
      this.#end(
        budget === 'turn' ? { kind: 'overBudget', budget } : this.#model.endingAfterSilence(budgets.silence),
      ),
    );
    const told = withNotice(withNotice(brief, 'Your sandbox', sandboxNote), 'Your branch', notice);
    await Promise.race([this.#converse(session, tools, told), this.#ended]).finally(unwatch);
    return { kind: 'finished' };
  }

  async #startAgent(
    terms: Terms,
    access: CommandAccess,
  ): Promise<{ session: AgentSession; tools: ToolServer }> {
    const { sandbox, control, redact } = this.#options;
    const { root, workspace, jobs } = this.#resources;
    const reach = async (port: number): Promise<void> => this.#agent?.launched.process.reach(port);
    const caller = { over: this.#ended, answerWithin: terms.budgets.jobAnswer, reach };
    const tools = await serveTools({
      tools: workerTools,
      call: (call) => callWorkerTool({ turn: this.id, control, workspace, jobs, caller }, call),
      redact,
    });
    this.#tools = tools;
    const launched = await launchAgent(sandbox, this.#model.open(terms.model), {
      ...access,
      cwd: workspace.repo,
      mayEdit: true,
      home: workspace.home,
      tmp: workspace.tmp,
      state: join(root, 'agent'),
      slowTools: tools.address,
      reaches: [tools.port, ...jobs.ports],
      hasLapsed: (port) => port !== tools.port && jobs.hasLapsed(port),
      onDenied: noteDenials((note) => this.#transcript.add('host', note)),
    });
    void launched.process.overLimit.then((passed) => this.#end({ kind: 'overLimit', ...passed }));
    const session = new AgentSession(launched, (update) => {
      this.#progress.note(update);
      this.#transcript.note(update);
      this.#checklist.note(update);
    });
    this.#agent = { launched, session };
    await this.#model.agentStarted(launched.quirks);
    return { session, tools };
  }

  async #converse(session: AgentSession, tools: ToolServer, brief: Brief): Promise<void> {
    const { resume, inputs } = brief;
    const opened = await session.open({ tools: tools.address, resume: resume?.session });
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
    const answered = session.prompt(prompt, shown);
    // If control cannot be asked, the messages stay unread and the next turn has them.
    if (this.#steerOncePrompted) this.#steerer?.offer().catch(() => undefined);
    await answered;
  }

  async #inject({ prompt, pictures }: Steering): Promise<boolean> {
    // If control cannot be asked, the message stays unread and the next turn has it.
    const shown = await this.#show(pictures).catch(() => null);
    if (shown === null || this.#ending) return false;
    const taken = (await this.#agent?.session.inject(prompt, shown)) ?? false;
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
    const toolsClosed = this.#tools?.close();
    const session = this.#agent?.session;
    const exited = session !== undefined && ending.kind !== 'interrupted' && (await session.leave());
    await session?.kill().catch((error: unknown) => {
      this.#transcript.add('host', `Could not clear up after the agent: ${describeError(error)}`);
    });
    await toolsClosed;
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
