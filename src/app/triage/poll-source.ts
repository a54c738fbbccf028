import { messageOf } from '../../domain/message-of.ts';
import { readHints } from '../../ledger/hints.ts';
import { clearProblem, raiseProblem } from '../../ledger/problems.ts';
import type { HintReceiver } from '../../platforms/source.ts';
import type { AppContext } from '../context.ts';
import { waitAskedBy } from '../failures.ts';
import { AccountPolls, ForgeUnread } from './poll-account.ts';
import { pollOnce, type PollOptions, problemKey, unreadProblem } from './poll-once.ts';
import { accountRow } from './survey-account.ts';

const longestBackOff = 10_000;

export interface Polled {
  readonly failed: boolean;
  /** Milliseconds until the next poll. */
  readonly wait: number;
  /** Hints are waiting to be read. */
  readonly hasHints: boolean;
}

/** The forges' accounts and the chats. Each has a workflow of its own. */
export function polledSources({ accounts, sources }: AppContext): string[] {
  const all = [...accounts.values(), ...sources.values()];
  return [...new Set(all.flatMap(({ name, pollInterval }) => (Number.isFinite(pollInterval) ? name : [])))];
}

/** Gives nothing for a source that is no longer set up. */
export async function pollSource(
  app: AppContext,
  name: string,
  options: PollOptions,
): Promise<Polled | undefined> {
  const { db } = app.ledger;
  const [account, source] = [app.accounts.get(name), app.sources.get(name)];
  if (account) {
    const polls = AccountPolls.of(account);
    const outcome = await polls.poll(app, options).then(
      ({ more }) => ({ failed: false, wait: more ? 0 : polls.wait }),
      (error: unknown) => {
        options.signal.throwIfAborted();
        if (!(error instanceof ForgeUnread)) throw error;
        return backOff(error.cause, account);
      },
    );
    return { ...outcome, hasHints: await polls.hasHints(app) };
  }
  if (!source) return undefined;
  const outcome = await pollOnce(app, source, options).then(
    (more) => ({ failed: false, wait: more ? 0 : source.pollInterval }),
    async (error: unknown) => {
      options.signal.throwIfAborted();
      const { kind, message } = unreadProblem(name, error);
      app.log.warn(app.redact(message));
      await raiseProblem(db, problemKey(name), { kind, message: app.redact(message) });
      return backOff(error, source);
    },
  );
  return { ...outcome, hasHints: (await readHints(db, name, 1)).length > 0 };
}

function backOff(
  error: unknown,
  { pollInterval }: { readonly pollInterval: number },
): Omit<Polled, 'hasHints'> {
  return { failed: true, wait: waitAskedBy(error) ?? Math.min(pollInterval, longestBackOff) };
}

/** Ends the polls that went on after their activity had. */
export async function stopPolling({ accounts }: AppContext): Promise<void> {
  await Promise.all([...accounts.values()].map((account) => AccountPolls.of(account).close()));
}

/** `ring` stores a hint under a repository's key, an account's row or a chat's name. */
export function hintReceiverFor(
  source: string,
  { accounts, ledger, redact, log }: AppContext,
  ring: (row: string, hint: string) => Promise<void>,
): HintReceiver {
  const key = `listener/${source}`;
  return {
    notify: (hint, repository) =>
      ring(repository ?? (accounts.has(source) ? accountRow(source) : source), redact(hint)),
    trouble(message) {
      if (message) log.warn(redact(message));
      const noting = message
        ? raiseProblem(ledger.db, key, { kind: 'sourceFailing', message: redact(message) })
        : clearProblem(ledger.db, key);
      noting.catch((error: unknown) => log.warn(`Could not record a problem: ${messageOf(error)}`));
    },
  };
}
