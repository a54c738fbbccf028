import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { parseJson } from '../../../domain/parse-json.ts';
import type { RepositoryKey } from '../../../domain/repository.ts';
import type { GlanceRequest, GlanceResult, ListedRepository } from '../../forge-account.ts';
import { RepositoryIds } from '../ids.ts';
import { defaultBranch } from '../polling/ci.ts';
import { writeHint } from '../webhook/hints.ts';
import type { AccountAdapter } from './adapter.ts';
import { polledWithoutSurvey } from './survey.ts';

/** A watched thread, or a default branch. */
export interface GlanceSubject {
  readonly id: string;
  readonly entry: ListedRepository;
  readonly number: number;
  readonly isPull: boolean;
}

export interface Glance {
  /** Differs whenever a visit might find something new. */
  readonly print: string;
  /** It is gone, in conflict, or has a failed check. */
  readonly isTroubled: boolean;
  /** When its newest check finished, in seconds. */
  readonly checkedAt?: number;
  /** The forge has yet to work out whether it merges. */
  readonly isUndecided?: boolean;
}

export interface GlancePace {
  /** So many subjects cost no more than one. */
  readonly together: number;
  /** The polls that a pass over this many subjects takes, at the default interval. */
  polls(subjects: number): number;
}

interface GlanceTurn {
  readonly key: RepositoryKey;
  readonly number: number;
  /** When it was first among the subjects, by the forge's clock. */
  readonly since: number;
  dueIn: number;
  retries: number;
}

const defaultInterval = 10_000;
/** The rotation visits this many watched threads within five minutes. */
const leftToRotation = 10;
/** Nothing but its deletion or transfer escapes the lists. */
const passesPerIssue = 5;
const mostRetries = 2;
const printsSchema = z.record(z.string(), z.string()).catch({});

/**
 * A conflict, a check's result and a deletion move no stamp, so no list of changes shows them. This passes over all
 * that tickets watch, a share in each poll, and hints at what differs from the last pass.
 */
export class Glances {
  readonly #adapter: AccountAdapter;
  #turns = new Map<string, GlanceTurn>();
  #hasJustGlanced = false;

  constructor(adapter: AccountAdapter) {
    this.#adapter = adapter;
  }

  /** The coming poll's glance takes the place of its visits in turn, so that the poll costs no more than another. */
  get replacesVisits(): boolean {
    return (
      this.#alternates && !this.#hasJustGlanced && [...this.#turns.values()].some(({ dueIn }) => dueIn <= 1)
    );
  }

  /** Where one request covers many subjects and polls are frequent, every other poll is enough. */
  get #alternates(): boolean {
    const { surveyor, options } = this.#adapter;
    return surveyor.glancePace.together > 1 && options.pollInterval <= 2 * defaultInterval;
  }

  async next(request: GlanceRequest): Promise<GlanceResult | undefined> {
    const { surveyor, options } = this.#adapter;
    const rests = this.#alternates && !this.replacesVisits;
    this.#hasJustGlanced = !rests;
    this.#advance(request);
    if (rests) return undefined;
    const pace = surveyor.glancePace;
    const slowing = Math.max(1, options.pollInterval / defaultInterval);
    const polls = Math.max(1, Math.floor(pace.polls(this.#turns.size) / slowing));
    const subjects = await this.#take(request, polls);
    if (subjects.length === 0) return undefined;

    const glances = await surveyor.glance(subjects, request.signal);
    // Where polls are minutes apart, as with webhooks, asking again cannot wait for the next.
    const retriesNow = slowing > mostRetries ? mostRetries : 0;
    for (let left = retriesNow; left > 0; left--) {
      const open = subjects.filter(({ id }) => glances.get(id)?.isUndecided);
      if (open.length === 0) break;
      await sleep(defaultInterval, undefined, { signal: request.signal });
      for (const [id, glance] of await surveyor.glance(open, request.signal)) glances.set(id, glance);
    }
    const stored = Object.entries(printsSchema.parse(parseJson(request.cursor ?? '')));
    const prints = new Map(stored.filter(([id]) => this.#turns.has(id)));
    const hints: GlanceResult['hints'][number][] = [];
    for (const { id, number } of subjects) {
      const [turn, glance, before] = [this.#turns.get(id), glances.get(id), prints.get(id)];
      if (!turn) continue;
      // Asking is what makes a forge work a conflict out.
      const asksAgain = (!glance || glance.isUndecided === true) && turn.retries + retriesNow < mostRetries;
      turn.retries = asksAgain ? turn.retries + 1 : 0;
      if (asksAgain) turn.dueIn = 1;
      if (asksAgain || !glance) continue;
      const isNews =
        before === undefined
          ? glance.isTroubled || (glance.checkedAt ?? 0) >= turn.since
          : before !== glance.print;
      if (isNews) hints.push({ key: turn.key, hint: writeHint({ read: 'state', number }) });
      prints.set(id, glance.print);
    }
    return { cursor: JSON.stringify(Object.fromEntries(prints)), hints };
  }

  #advance({ repositories }: GlanceRequest): void {
    const isSurveyed = repositories.length > polledWithoutSurvey;
    const turns = new Map<string, GlanceTurn>();
    for (const { key, watched } of repositories) {
      if (!isSurveyed && watched.length <= leftToRotation) continue;
      const ids = new RepositoryIds(this.#adapter.name, key);
      const numbers = watched.flatMap((thread) => ids.numberOf(thread) ?? []);
      for (const number of isSurveyed ? [...numbers, defaultBranch] : numbers) {
        const id = ids.thread(number);
        const turn = this.#turns.get(id) ?? { key, number, since: this.#adapter.now(), dueIn: 0, retries: 0 };
        turn.dueIn--;
        turns.set(id, turn);
      }
    }
    this.#turns = turns;
  }

  /** Those that are due, the longest first. A request that has room takes along those that are next. */
  async #take(request: GlanceRequest, polls: number): Promise<GlanceSubject[]> {
    const { together } = this.#adapter.surveyor.glancePace;
    const most = (this.#alternates ? 2 : 1) * together * Math.ceil(this.#turns.size / polls / together);
    const ready = new Map(
      request.repositories.flatMap(({ key, entry, isReady }) => (isReady ? [[key, entry]] : [])),
    );
    const subjects: GlanceSubject[] = [];
    for (const [id, turn] of [...this.#turns].sort(([, a], [, b]) => a.dueIn - b.dueIn)) {
      if (subjects.length >= most || (turn.dueIn > 0 && subjects.length % together === 0)) break;
      const { key, number } = turn;
      const entry = ready.get(key);
      if (!entry) continue;
      const isBranch = number === defaultBranch;
      const isPull = !isBranch && (await request.knownThread(id))?.pull !== undefined;
      turn.dueIn = isPull || isBranch ? polls : polls * passesPerIssue;
      if (!isBranch || (await request.watchesDefaultBranch(key)))
        subjects.push({ id, entry, number, isPull });
    }
    return subjects;
  }
}
