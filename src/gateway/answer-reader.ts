import { parseJson } from '../domain/parse-json.ts';
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { Format } from './formats/format.ts';
import { isObject } from './json.ts';
import type { BilledUsage } from './prices.ts';

/** The most that is held at once: one event of a stream, or an answer that is not streamed. */
const EVENT_LIMIT = 8 * 2 ** 20;
/** Several times the longest answer that any model can give. */
const STREAM_LIMIT = 256 * 2 ** 20;

/** Follows an answer as it passes, and keeps only its counts. */
export class AnswerReader {
  /** As far as the provider has stated it. */
  usage: BilledUsage | undefined;
  /** Known from the first character that is no space, since servers label their answers carelessly. */
  form: 'stream' | 'whole' | undefined;
  isComplete = false;
  error: unknown;
  readonly #format: Format;
  readonly #decoder = new StringDecoder();
  readonly #events = createParser({
    maxBufferSize: EVENT_LIMIT,
    onEvent: ({ data }) => this.#read(data),
    onComment: () => (this.#unread = 0),
    onError: ({ type }) => {
      if (type === 'max-buffer-size-exceeded') throw new Error('one of its events has no end');
    },
  });
  #whole = '';
  #size = 0;
  #written = 0;
  #unread = 0;

  constructor(format: Format) {
    this.#format = format;
  }

  /** How many bytes the model has written. What cannot be read counts in full. */
  get written(): number {
    return this.#written + this.#unread;
  }

  /** Throws if the answer is past a limit. */
  feed(chunk: Buffer): void {
    this.#size += chunk.length;
    if (this.#size > (this.form === 'stream' ? STREAM_LIMIT : EVENT_LIMIT)) throw new Error('it has no end');
    const text = this.#decoder.write(chunk);
    if (!this.form && text.trim() === '') return;
    this.form ??= text.trimStart().startsWith('{') ? 'whole' : 'stream';
    this.#unread += chunk.length;
    if (this.form === 'stream') this.#events.feed(text);
    else this.#whole += text;
  }

  /** Reads what is left, once the provider has ended the answer. */
  end(): void {
    if (this.form !== 'whole') return this.#events.feed('\n\n');
    this.#read(this.#whole);
    this.isComplete = true;
  }

  #read(data: string): void {
    this.#unread = 0;
    if (data === '[DONE]') {
      // OpenCode answers an empty stream by asking again at once, without end.
      this.isComplete ||= this.#written > 0;
      return;
    }
    const event = parseJson(data);
    if (!isObject(event)) {
      this.#written += data.length;
      return;
    }
    const { usage, written, isLast, error } = this.#format.read(event);
    this.#written += written;
    this.isComplete ||= isLast;
    this.error ??= error ?? undefined;
    if (usage) this.usage = this.usage ? merged(this.usage, usage) : usage;
  }
}

/** A later event may leave out the counts of input, or be the first to say how much of it was cached. */
function merged(earlier: BilledUsage, later: BilledUsage): BilledUsage {
  const statesInput = later.input + later.cacheRead + later.cacheWrite > 0;
  return {
    input: statesInput ? later.input : earlier.input,
    output: Math.max(earlier.output, later.output),
    cacheRead: Math.max(earlier.cacheRead, later.cacheRead),
    cacheWrite: Math.max(earlier.cacheWrite, later.cacheWrite),
    cacheWriteHour: Math.max(earlier.cacheWriteHour ?? 0, later.cacheWriteHour ?? 0),
    serviceTier: later.serviceTier ?? earlier.serviceTier,
  };
}
