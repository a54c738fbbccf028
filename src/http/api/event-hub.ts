import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { reaches } from '../../domain/token-rights.ts';
import { hashesInForce } from '../../ledger/api-tokens.ts';
import type { Db } from '../../ledger/database.ts';
import { readFact } from '../../ledger/facts.ts';
import { feedAfter, feedEnd } from '../../ledger/feed.ts';
import type { ApiCaller } from './callers.ts';
import { ApiError } from './contract.ts';
import { feedEntry, type FeedEntry, eventFrame } from './events.ts';

export interface StreamRequest {
  readonly caller: ApiCaller;
  readonly lastEventId: string | undefined;
  readonly wants: (entry: FeedEntry) => boolean;
  /** The reader aborts it by leaving, and the hub when the token is revoked or the ledger cannot be read. */
  readonly ending: AbortController;
}

/** Commands write to the ledger from other processes, so it is polled. */
const pollInterval = 200;
/** Proxies close a connection that stays silent. */
const heartbeatInterval = 15_000;
const rowsAtOnce = 200;
const mostRecent = 1000;

/**
 * Reads the feed once for all open streams, and only while there is one. A stream holds nothing but its position:
 * it takes entries as fast as its reader does, from the recent ones or, if it has fallen behind those, from the ledger.
 */
export class EventHub {
  readonly #db: Db;
  readonly #onFailure: (error: unknown) => void;
  readonly #streams = new Set<StreamRequest>();
  readonly #rounds = new EventEmitter().setMaxListeners(0);
  #isPolling = false;
  #recent: FeedEntry[] = [];
  /** Up to here, the feed was read before the open streams' tokens were last checked. */
  #position = 0;

  constructor(db: Db, onFailure: (error: unknown) => void) {
    this.#db = db;
    this.#onFailure = onFailure;
  }

  streamsOf({ id }: ApiCaller): number {
    return [...this.#streams].filter(({ caller }) => caller.id === id).length;
  }

  /** Gives the stream's text. It is counted from this call on, until its `ending`. */
  async open(stream: StreamRequest): Promise<AsyncIterable<string>> {
    const { lastEventId, ending } = stream;
    const [, saidEra, said] = /^(\d{1,15})-(\d{1,15})$/.exec(lastEventId ?? '') ?? [];
    if (lastEventId && !said)
      throw new ApiError(
        'invalid',
        'That is no id of an event. Give the last `id` that the stream sent, or none.',
      );
    if (!ending.signal.aborted) this.#streams.add(stream);
    ending.signal.addEventListener('abort', () => this.#streams.delete(stream));
    const [era = '0', end] = [await readFact(this.#db, 'since'), await feedEnd(this.#db)];
    if (!this.#isPolling) void this.#poll(era, end);
    const resumes = saidEra === era && Number(said) <= end;
    return this.#frames(stream, era, resumes ? Number(said) : end, !resumes && said !== undefined);
  }

  async *#frames(stream: StreamRequest, era: string, after: number, hasGap: boolean): AsyncGenerator<string> {
    const { caller, wants, ending } = stream;
    const { signal } = ending;
    yield `retry: 2000\n${eventFrame(era, after, { type: 'open' })}${hasGap ? eventFrame(era, after, { type: 'gap' }) : ''}`;
    for (let [cursor, sentAt] = [after, Date.now()]; !signal.aborted;) {
      if (cursor >= this.#position) await once(this.#rounds, 'round', { signal }).catch(() => undefined);
      const entries = await this.#entriesAfter(era, cursor);
      const first = entries[0]?.seq ?? cursor + 1;
      const gap = first > cursor + 1 ? eventFrame(era, first - 1, { type: 'gap' }) : '';
      const shown = entries.filter((entry) => reaches(caller, entry.repository) && wants(entry));
      const text = gap + shown.map(({ frame }) => frame).join('');
      cursor = entries.at(-1)?.seq ?? cursor;
      // Passing over what a stream does not want must not hold the service's thread.
      if (cursor < this.#position) await sleep(entries.length > 0 ? 0 : pollInterval);
      if (text === '' && Date.now() - sentAt < heartbeatInterval) continue;
      sentAt = Date.now();
      yield text || ':\n\n';
    }
  }

  async #entriesAfter(era: string, cursor: number): Promise<FeedEntry[]> {
    const [position, index] = [this.#position, cursor + 1 - (this.#recent[0]?.seq ?? Infinity)];
    if (cursor >= position) return [];
    if (index >= 0) return this.#recent.slice(index, index + rowsAtOnce);
    const rows = await feedAfter(this.#db, cursor, rowsAtOnce);
    return rows.filter(({ seq }) => seq <= position).map((row) => feedEntry(era, row));
  }

  async #poll(era: string, end: number): Promise<void> {
    [this.#isPolling, this.#recent, this.#position] = [true, [], end];
    try {
      for (let wokenAt = Date.now(); this.#streams.size > 0;) {
        const rows = await feedAfter(this.#db, this.#position, rowsAtOnce);
        await this.#endRevoked();
        if (rows.length > 0 || Date.now() - wokenAt >= heartbeatInterval / 3) {
          this.#recent = [...this.#recent, ...rows.map((row) => feedEntry(era, row))].slice(-mostRecent);
          this.#position = rows.at(-1)?.seq ?? this.#position;
          wokenAt = Date.now();
          this.#rounds.emit('round');
        }
        await sleep(rows.length < rowsAtOnce ? pollInterval : 0, undefined, { ref: false });
      }
    } catch (error) {
      this.#onFailure(error);
      for (const { ending } of this.#streams) ending.abort();
    } finally {
      this.#isPolling = false;
    }
  }

  /** After the feed is read and before any of it is sent, so that nothing which followed a revocation is. */
  async #endRevoked(): Promise<void> {
    const named = [...this.#streams].filter(({ caller }) => caller.tokenName !== undefined);
    const inForce = named.length > 0 ? await hashesInForce(this.#db) : undefined;
    for (const { caller, ending } of named) if (!inForce?.has(caller.id)) ending.abort();
  }
}
