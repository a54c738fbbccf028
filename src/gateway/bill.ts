import { randomUUID } from 'node:crypto';
import type { ModelRequest } from '../domain/usage.ts';
import type { AnswerReader } from './answer-reader.ts';
import type { ModelCall } from './call.ts';
import type { ModelEndpoint } from './endpoint.ts';
import { priceUsage, type BilledUsage } from './prices.ts';

/** English and code take about four bytes a token, so an estimate errs on the high side. */
const BYTES_A_TOKEN = 3;
/** An image is billed by its size on a screen, whatever its bytes. */
const TOKENS_AN_IMAGE = 2000;
/** In tokens. A stream that holds more than this is broken, and was not all written by a model. */
const LONGEST_ANSWER = 400_000;

/** When the estimate of a request under way is recorded, in milliseconds. Most refusals come before the first. */
const WHILE_WAITING = 2000;
const ONCE_ANSWERED = 20;
const WHILE_STREAMING = 10_000;

const nothing: BilledUsage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** What one request to the provider costs. It is recorded while under way too, so that a crash does not make it free. */
export class Bill {
  readonly #id = randomUUID();
  readonly #sentAt = new Date();
  readonly #call: ModelCall;
  readonly #endpoint: ModelEndpoint;
  readonly #record: (request: ModelRequest) => void;
  #answer: AnswerReader | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isSent = false;
  #isRecorded = false;
  #isClosed: boolean;

  constructor(call: ModelCall, endpoint: ModelEndpoint, record: (request: ModelRequest) => void) {
    this.#call = call;
    this.#endpoint = endpoint;
    this.#record = record;
    this.#isClosed = call.isFree;
  }

  /** The model has written nothing for it so far. */
  get isUnanswered(): boolean {
    return !this.#answer?.written;
  }

  /** The provider has the request. Until then it costs nothing, however long the connection takes to fail. */
  open(): void {
    if (this.#isSent || this.#isClosed) return;
    this.#isSent = true;
    this.#updateIn(WHILE_WAITING);
  }

  follow(answer: AnswerReader): void {
    this.#isSent = true;
    this.#answer = answer;
    this.#updateIn(ONCE_ANSWERED);
  }

  /** Records what is known so far. */
  update(): void {
    const { usage = nothing, written = 0, isComplete = false } = this.#answer ?? {};
    // Some servers that count nothing state zeros.
    const statesInput = usage.input + usage.cacheRead + usage.cacheWrite > 0;
    if (statesInput && isComplete) return this.#write(usage, false);
    const { body, images = 0 } = { ...this.#call, ...this.#call.imageless };
    const input = statesInput
      ? usage.input
      : Math.ceil(body.length / BYTES_A_TOKEN) + images * TOKENS_AN_IMAGE;
    const output = Math.max(usage.output, Math.min(Math.ceil(written / BYTES_A_TOKEN), LONGEST_ANSWER));
    this.#write({ ...usage, input, output }, true);
  }

  /** The provider turned the request down, and charges nothing for it. */
  cancel(): void {
    if (this.#isRecorded) this.#write(nothing, false);
    this.close();
  }

  /** The last record stands. */
  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  #updateIn(delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.update();
      this.#updateIn(WHILE_STREAMING);
    }, delay);
  }

  #write(usage: BilledUsage, estimated: boolean): void {
    if (this.#isClosed || !this.#isSent) return;
    this.#isRecorded = true;
    const { model } = this.#call;
    const { input, output, cacheRead, cacheWrite } = usage;
    const cost = priceUsage({ ...this.#endpoint, model }, usage, this.#sentAt);
    const tokens = { input, output, cacheRead, cacheWrite };
    this.#record({ id: this.#id, model, tokens, ...(cost !== undefined && { cost }), estimated });
  }
}
