import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { noAnswerWithin } from '../domain/outage.ts';
import { PassingFailure } from '../domain/passing-failure.ts';
import type { TurnEnding } from '../domain/turn.ts';
import type { Cap, Meter, ModelFault } from '../domain/usage.ts';
import type { ModelGrant } from '../gateway/index.ts';
import { AgentFailure, describeError } from './agent/failure.ts';
import type { Quirks } from './agent/profile.ts';
import type { Progress } from './agent/progress.ts';
import type { TurnId } from './control-api.ts';
import { excerpt } from './excerpt.ts';
import type { RunnerOptions } from './runner.ts';

const REASON_LIMIT = 3000;

interface ModelUser {
  readonly id: TurnId;
  /** The ticket's directory. */
  readonly root: string;
  readonly progress: Progress;
  readonly end: (ending: TurnEnding) => void;
}

/** One turn's use of its model: what it costs, and how it fails. */
export class TurnModel {
  readonly #turn: ModelUser;
  readonly #options: RunnerOptions;
  readonly #reported: CostMeter;
  #grant: ModelGrant | undefined;
  #wasAnswered = false;

  constructor(turn: ModelUser, options: RunnerOptions) {
    this.#turn = turn;
    this.#options = options;
    this.#reported = new CostMeter(join(turn.root, 'cost.json'));
    turn.progress.once('answered', () => {
      this.#wasAnswered = true;
      options.control.modelAnswered(turn.id).catch(() => undefined);
    });
  }

  async agentStarted(grant: ModelGrant | undefined, { savesCostOnExit = false }: Quirks): Promise<void> {
    this.#grant = grant;
    if (!this.#grant) await this.#reported.start(savesCostOnExit);
  }

  /** What is not the agent's own failure is the host's, or that of its line to control, and may pass. */
  endingFor(error: unknown): TurnEnding {
    const reason = this.#shown(describeError(error));
    if (error instanceof PassingFailure) return { kind: 'putOff', reason };
    if (!(error instanceof AgentFailure)) return { kind: 'failed', transient: true, reason };
    // The gateway has seen the provider's answers, where the agent's error has only words.
    const fault = this.#grant ? this.#grant.lastFault() : error.fault;
    return fault ? this.#failed(fault) : { kind: 'failed', transient: error.transient, reason };
  }

  /** An agent that only waits for a provider which hangs or fails has not passed a budget of its own. */
  endingAfterSilence(time: number): TurnEnding {
    const hang = this.#grant?.awaitsAnswer() ? noAnswerWithin(time, 'silence') : undefined;
    const fault = this.#grant?.lastFault() ?? hang;
    return fault ? this.#failed(fault) : { kind: 'overBudget', budget: 'silence' };
  }

  /** Charges what an agent outside the gateway reported. */
  async close({ kind }: TurnEnding, session: string | undefined, exited: boolean): Promise<void> {
    if (this.#grant) return;
    const { control } = this.#options;
    const { id, progress } = this.#turn;
    const total = progress.cost;
    const now = total && session !== undefined ? { session, total } : undefined;
    await this.#reported.finish(now, exited, (cost, charge) => control.spent(id.ticket, cost, charge));
    // Zero tells control that the cost caps do not count this agent's work.
    if (kind === 'finished' && !total) await control.spent(id.ticket, 0);
  }

  meter(): Meter {
    const { control } = this.#options;
    const { id, end } = this.#turn;
    const endAt = (cap: Cap | undefined): Cap | undefined => {
      if (cap) end({ kind: 'capped', cap });
      return cap;
    };
    return {
      admit: () =>
        control.admitRequest(id.ticket).then(endAt, (error: unknown) => {
          end(this.endingFor(error));
          throw error;
        }),
      // An estimate errs on the high side, and the provider's own figures may yet come in under the cap.
      record: (request) =>
        control.recordRequest(id.ticket, request).then((cap) => (request.estimated ? cap : endAt(cap))),
      fault: (fault) => end(this.#failed(fault)),
    };
  }

  #failed(fault: ModelFault): TurnEnding {
    return {
      kind: 'modelFailed',
      fault: { ...fault, reason: this.#shown(fault.reason) },
      wasAnswered: this.#wasAnswered,
    };
  }

  #shown(text: string): string {
    return excerpt(this.#options.redact(text), REASON_LIMIT);
  }
}

const reading = z.object({
  session: z.string(),
  total: z.number(),
  /** A charge for the cost above `from`, which control may or may not have got. */
  unconfirmed: z.object({ id: z.string(), from: z.number() }).optional(),
});

type CostReading = z.infer<typeof reading>;

/** An agent outside the gateway reports a running total for its session. This file remembers where that stood. */
export class CostMeter {
  readonly #file: string;
  #last: CostReading | undefined;
  #isVolatile = false;

  constructor(file: string) {
    this.#file = file;
  }

  /** With `isVolatile`, the agent loses its total unless it exits by itself. */
  async start(isVolatile: boolean): Promise<void> {
    this.#last = await readFile(this.#file, 'utf8')
      .then((text) => reading.parse(JSON.parse(text)))
      .catch(() => undefined);
    this.#isVolatile = isVolatile;
    if (isVolatile) await rm(this.#file, { force: true });
  }

  /** Charges what was added since the last charge. One that failed is made again by the next turn, under the same id. */
  async finish(
    now: Pick<CostReading, 'session' | 'total'> | undefined,
    exited: boolean,
    charge: (cost: number, id: string) => Promise<void>,
  ): Promise<void> {
    const save = async (state: CostReading | undefined): Promise<void> => {
      if (state && (exited || !this.#isVolatile)) await writeFile(this.#file, JSON.stringify(state));
    };
    if (!now) return save(this.#last);
    // A total that fell has started again from zero.
    const last =
      this.#last?.session === now.session && this.#last.total <= now.total ? this.#last : undefined;
    const unconfirmed = last?.unconfirmed ?? { id: randomUUID(), from: last?.total ?? 0 };
    await save({ ...now, unconfirmed });
    if (now.total > unconfirmed.from) await charge(now.total - unconfirmed.from, unconfirmed.id);
    await save(now);
  }
}
