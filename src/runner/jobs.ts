import { randomBytes } from 'node:crypto';
import pRetry from 'p-retry';
import pTimeout from 'p-timeout';
import { describeError } from './agent/failure.ts';
import type { ControlApi, ToolAnswer } from './control-api.ts';
import type { ProcessSpec } from './sandbox/sandbox.ts';
import type { RunningCommand } from './workspace/command.ts';

export const MAX_RUNNING_JOBS = 8;
const REMEMBERED_JOBS = 50;
const RETRY_DELAY_MS = 1000;

export interface JobsOptions {
  readonly ticket: string;
  readonly control: Pick<ControlApi, 'jobStarted' | 'jobEnded'>;
  readonly start: (
    command: string,
    ports: Pick<ProcessSpec, 'serves' | 'reaches' | 'hasLapsed'>,
  ) => Promise<RunningCommand>;
  readonly redact: (text: string) => string;
}

/** The turn that starts a job. */
export interface JobCaller {
  readonly over: Promise<unknown>;
  /** How long `job_start` waits for the command before it answers with an id. */
  readonly answerWithin: number;
  /** Makes a job's port appear in the worker's shell. */
  reach(port: number): Promise<void>;
}

interface RunningJob {
  readonly command: RunningCommand;
  readonly port: number | undefined;
  state: 'running' | 'killed' | 'passed' | 'failed';
  /** It was told to die, so its end is not worth waiting for control. */
  dismissed: boolean;
  /** Settles when control has heard all that it should of the job. */
  told: Promise<unknown>;
}

/** One ticket's background jobs. They outlive its turns. */
export class Jobs {
  readonly #options: JobsOptions;
  readonly #jobs = new Map<string, RunningJob>();
  readonly #served = new Set<number>();
  #starting = 0;
  #reportsKills = true;

  constructor(options: JobsOptions) {
    this.#options = options;
  }

  get ports(): number[] {
    return this.#running().flatMap(([, job]) => job.port ?? []);
  }

  /** The port was a job's, and is no longer. */
  hasLapsed(port: number): boolean {
    return this.#served.has(port) && !this.ports.includes(port);
  }

  async start(command: string, port: number | undefined, caller: JobCaller): Promise<ToolAnswer> {
    const running = this.#running().map(([id]) => id);
    if (running.length + this.#starting >= MAX_RUNNING_JOBS) {
      return refusal(
        `Only ${MAX_RUNNING_JOBS} jobs may run at once. Wait for one, or kill one: ${running.join(', ')}.`,
      );
    }
    if (port !== undefined && this.ports.includes(port)) {
      return refusal(`Another of your jobs has port ${port}. Kill it, or choose another port.`);
    }
    // Control remembers ids through restarts, so they are not counted.
    const id = `job-${randomBytes(5).toString('hex')}`;
    try {
      const job = await this.#launch(id, command, port);
      if (port !== undefined) await caller.reach(port);
      const ended = Promise.race([job.command.result, caller.over]);
      await pTimeout(ended, { milliseconds: caller.answerWithin, message: false });
      if (job.state === 'running') return await this.#announce(id, job, command);
      this.#jobs.delete(id);
      return { refused: false, text: describe('The command', job) };
    } catch (error) {
      await this.kill(id);
      const advice = port === undefined ? '' : ` If port ${port} is taken, choose another.`;
      return refusal(`The job could not start: ${describeError(error)}${advice}`);
    }
  }

  output(id: string): ToolAnswer {
    const job = this.#jobs.get(id);
    return job ? { refused: false, text: describe(id, job) } : unknownJob(id);
  }

  async kill(id: string): Promise<ToolAnswer> {
    const job = this.#jobs.get(id);
    if (!job) return unknownJob(id);
    job.dismissed = true;
    if (job.state === 'running') job.state = 'killed';
    await job.command.kill();
    await job.told;
    return this.output(id);
  }

  async killAll(): Promise<void> {
    await Promise.all([...this.#jobs.keys()].map((id) => this.kill(id)));
  }

  /** From now on, control is not told of jobs that are killed. */
  stopReportingKills(): void {
    this.#reportsKills = false;
  }

  async #launch(id: string, text: string, port: number | undefined): Promise<RunningJob> {
    this.#starting += 1;
    try {
      const command = await this.#options.start(text, {
        serves: port,
        reaches: this.ports,
        hasLapsed: (other) => this.hasLapsed(other),
      });
      const job: RunningJob = { command, port, state: 'running', dismissed: false, told: Promise.resolve() };
      const settle = (passed: boolean): void => {
        if (job.state === 'running') job.state = passed ? 'passed' : 'failed';
      };
      command.result.then(
        ({ passed }) => settle(passed),
        () => settle(false),
      );
      this.#forgetOldest();
      this.#jobs.set(id, job);
      if (port !== undefined) this.#served.add(port);
      return job;
    } finally {
      this.#starting -= 1;
    }
  }

  async #announce(id: string, job: RunningJob, command: string): Promise<ToolAnswer> {
    const { ticket, control, redact } = this.#options;
    const started = control.jobStarted(ticket, id, redact(command));
    const ended = (): Promise<void> => this.#reportEnd(id, job);
    job.told = started.then(ended, ended).catch(() => undefined);
    await started;
    return {
      refused: false,
      text: `Started ${id}, which is still running. Look at it with job_output, or report waiting and be woken when it ends.`,
    };
  }

  /** A service on another machine may be down for a while. */
  async #reportEnd(id: string, job: RunningJob): Promise<void> {
    const { ticket, control, redact } = this.#options;
    const { passed, output } = await job.command.result;
    const result = job.state === 'killed' ? undefined : { passed, output: redact(output) };
    if (!result && !this.#reportsKills) return;
    await pRetry(() => control.jobEnded(ticket, id, result), {
      retries: Infinity,
      minTimeout: RETRY_DELAY_MS,
      factor: 1,
      shouldRetry: () => !job.dismissed,
    });
  }

  #forgetOldest(): void {
    const [oldest] = [...this.#jobs].find(([, job]) => job.state !== 'running') ?? [];
    if (oldest && this.#jobs.size >= REMEMBERED_JOBS) this.#jobs.delete(oldest);
  }

  #running(): [string, RunningJob][] {
    return [...this.#jobs].filter(([, job]) => job.state === 'running');
  }
}

const states = { running: 'is still running', killed: 'was killed', passed: 'succeeded', failed: 'failed' };

function describe(name: string, { state, command }: RunningJob): string {
  return `${name} ${states[state]}. Its output:\n${command.output()}`;
}

function unknownJob(id: string): ToolAnswer {
  return refusal(`There is no job ${id}. If it was yours, it is dead: start it again if you still need it.`);
}

function refusal(text: string): ToolAnswer {
  return { refused: true, text };
}
