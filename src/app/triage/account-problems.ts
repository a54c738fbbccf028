import type { RepositoryKey } from '../../domain/repository.ts';
import { clearProblem, type Problem, raiseProblem } from '../../ledger/problems.ts';
import type { AppContext } from '../context.ts';
import { unreadProblem } from './poll-once.ts';

/** More failing repositories than this most likely have one cause, and are one problem. */
const shownAlone = 3;

export interface AccountTroubles {
  readonly isOnly: boolean;
  readonly unread: readonly { readonly key: RepositoryKey; readonly name: string; readonly error: unknown }[];
  /** Why the survey left repositories out. */
  readonly survey: string | undefined;
  /** A failure that is no repository's, such as the listing's. */
  readonly other: unknown;
}

/** Keeps the problems of one account's polls in the ledger, and writes only what has changed. */
export class AccountProblems {
  readonly #forge: string;
  #shown = new Map<string, Problem>();

  constructor(forge: string) {
    this.#forge = forge;
  }

  async show({ ledger, log, redact }: AppContext, troubles: AccountTroubles): Promise<void> {
    const wanted = new Map(troublesAsProblems(this.#forge, troubles));
    for (const key of this.#shown.keys()) if (!wanted.has(key)) await clearProblem(ledger.db, key);
    for (const [key, { message, ...problem }] of wanted) {
      if (this.#shown.get(key)?.message === message) continue;
      log.warn(redact(message));
      await raiseProblem(ledger.db, key, { ...problem, message: redact(message) });
    }
    this.#shown = wanted;
  }
}

function troublesAsProblems(
  forge: string,
  { isOnly, unread, survey, other }: AccountTroubles,
): [string, Problem][] {
  const whole = `unread/${forge}`;
  const [first] = unread;
  if (first && isOnly) return [[whole, unreadProblem(forge, first.error)]];
  if (first && (unread.length > shownAlone || survey)) {
    const place = `${unread.length} of the repositories on ${forge}, such as ${first.name}`;
    return [[whole, unreadProblem(place, first.error)]];
  }
  if (survey) {
    const message = `Cannot ask ${forge} what has changed, so repositories are read in turn, which is slow: ${survey}`;
    return [[whole, { kind: 'sourceFailing', message }]];
  }
  if (!first && other !== undefined) return [[whole, unreadProblem(forge, other)]];
  return unread.map(({ key, name, error }) => [
    `${whole}/${key}`,
    { ...unreadProblem(`${name} on ${forge}`, error), repository: key },
  ]);
}
