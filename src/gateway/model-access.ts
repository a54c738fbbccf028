import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../domain/message-of.ts';
import type { Meter, ModelFault } from '../domain/usage.ts';
import { Bill } from './bill.ts';
import { type ModelCall, readCall } from './call.ts';
import type { ModelEndpoint } from './endpoint.ts';
import { type Exchange, runExchange } from './exchange.ts';
import { SHORTEST_KEY } from './keys.ts';
import { Records } from './records.ts';
import { RefusedCall } from './refusal.ts';
import type { Upstream } from './upstream.ts';

/** Further requests wait. This bounds the memory that one token can take, and how far it can pass a cap. */
const AT_ONCE = 16;

/** In milliseconds. */
export interface GatewayTimings {
  /** The wait after each failure in a row. One failure more is an outage. */
  readonly retries: readonly number[];
  /** A provider that asks for a longer wait is not waited for within the turn. */
  readonly longestWait: number;
  /** How long an answer is read on after the agent has gone. */
  readonly readOn: number;
}

export interface AccessOptions {
  readonly upstream: Upstream;
  readonly timings: GatewayTimings;
  readonly warn: (message: string) => void;
}

const imageless = (call: ModelCall): ModelCall => ({
  ...call,
  body: call.imageless?.body ?? call.body,
  imageless: undefined,
});

/** Serves the requests that come with one token. */
export class ModelAccess {
  /** The provider's failure, if no answer has come through since. */
  lastFault: ModelFault | undefined;
  readonly #endpoint: ModelEndpoint;
  readonly #meter: Meter;
  readonly #options: AccessOptions;
  readonly #limit = pLimit(AT_ONCE);
  readonly #responses = new Set<ServerResponse>();
  readonly #bills = new Set<Bill>();
  readonly #records: Records;
  #chosenModel: string | undefined;
  #failures = 0;
  #hasFailed = false;
  #refusesImages = false;
  #isRevoked = false;

  constructor(endpoint: ModelEndpoint, meter: Meter, options: AccessOptions) {
    this.#endpoint = endpoint;
    this.#meter = meter;
    this.#options = options;
    this.#records = new Records(meter, options.warn);
  }

  get awaitsAnswer(): boolean {
    return [...this.#bills].some((bill) => bill.isUnanswered);
  }

  /** Throws a Refusal for one that is not passed on. */
  async serve(request: IncomingMessage, url: URL, response: ServerResponse): Promise<void> {
    const agentGone = new AbortController();
    const cut = new AbortController();
    let readingOn: NodeJS.Timeout | undefined;
    const onClose = (): void => {
      agentGone.abort();
      readingOn = setTimeout(() => cut.abort(), this.#options.timings.readOn);
    };
    this.#responses.add(response.once('close', onClose));
    try {
      await this.#limit(async () => {
        const call = await readCall(request, url, this.#endpoint, (...asked) => this.#chooseModel(...asked));
        await this.#relay(call, { response, agentGone: agentGone.signal, cut: cut.signal });
      });
    } finally {
      this.#responses.delete(response.off('close', onClose));
      clearTimeout(readingOn);
    }
  }

  /** Hangs up on the agent, and records each request under way as far as it has got. */
  async revoke(): Promise<void> {
    this.#isRevoked = true;
    for (const response of this.#responses) response.destroy();
    for (const bill of this.#bills) bill.update();
    await this.recorded();
  }

  /** Returns once the meter has been given all the records so far. */
  async recorded(): Promise<void> {
    await this.#records.given();
  }

  /**
   * Where the agent picks the model, its first request with tools settles it: no command can have run before that.
   * Its sub-agents and side calls may name others, and are served by the same one.
   */
  #chooseModel(asked: string, offersTools: boolean): string {
    const { model } = this.#endpoint;
    if (model !== undefined && asked !== model) throw new RefusedCall('otherModel');
    if (offersTools) this.#chosenModel ??= asked;
    return this.#chosenModel ?? asked;
  }

  async #relay(call: ModelCall, agent: Pick<Exchange, 'response' | 'agentGone' | 'cut'>): Promise<void> {
    const { response, agentGone, cut } = agent;
    const { key = '' } = this.#endpoint;
    if (call.imageless && this.#refusesImages) return this.#relay(imageless(call), agent);
    const secret = key.length >= SHORTEST_KEY ? key : undefined;
    for (let attempt = 0; ; attempt += 1) {
      await this.#admit(agentGone);
      if (response.destroyed) return;
      // Requests that fail side by side have met one failure, not several.
      const failures = Math.max(attempt, this.#failures);
      const bill = new Bill(call, this.#endpoint, (request) => this.#records.add(request));
      this.#bills.add(bill);
      const fault = await runExchange(this.#options.upstream, { ...agent, call, bill, secret });
      this.#bills.delete(bill);
      if (fault === 'imagesRefused') {
        await this.#relay(imageless(call), agent);
        // Refused again, it was refused for something else.
        this.#refusesImages ||= !call.isFree && response.headersSent && response.statusCode < 300;
        return;
      }
      // An answer that had begun when the agent left it says nothing against the provider.
      if (this.#isRevoked || (cut.aborted && response.headersSent) || (!fault && call.isFree)) return;
      this.lastFault = fault;
      this.#failures = fault ? failures + 1 : 0;
      if (!fault) return;

      const wait = this.#waitAfter(fault, failures);
      if (wait === undefined) this.#giveUp(fault);
      // Half an answer cannot be taken back. Every agent asks again when its connection breaks.
      if (response.headersSent) return void response.destroy();
      await sleep(wait ?? 0, undefined, { signal: agentGone });
    }
  }

  async #admit(agentGone: AbortSignal): Promise<void> {
    if (this.#hasFailed) throw new RefusedCall('modelFailed');
    // The answer must count the requests before this one.
    await this.#records.stored(agentGone);
    const cap = await this.#meter.admit().catch((error: unknown) => {
      this.#options.warn(
        `A model request was refused, since the caps could not be read: ${messageOf(error)}`,
      );
      throw new RefusedCall('unrecorded');
    });
    if (cap) throw new RefusedCall('capped');
  }

  /** Nothing if the fault is more than a blip. */
  #waitAfter(fault: ModelFault, failures: number): number | undefined {
    const { retries, longestWait } = this.#options.timings;
    const usual = retries[failures];
    if (fault.kind === 'lasting' || usual === undefined) return undefined;
    const wait = fault.resetAt === undefined ? usual : Math.max(0, fault.resetAt - Date.now());
    return wait <= longestWait ? wait : undefined;
  }

  #giveUp(fault: ModelFault): void {
    if (!this.#hasFailed) this.#meter.fault(fault);
    this.#hasFailed = true;
  }
}
