import { messageOf } from '../domain/message-of.ts';
import type { Person } from '../domain/person.ts';
import type { ForgeName } from '../domain/repository.ts';
import type { ForgeAccount } from '../platforms/forge-account.ts';
import type { HintReceiver } from '../platforms/source.ts';

interface Absence {
  readonly name: ForgeName;
  readonly pollInterval: number;
  readonly failure: unknown;
  connect(): Promise<ForgeAccount>;
}

/** Stands for the account on a forge that did not answer at the start, and becomes that with its first listing. */
export function awaitedAccount(absence: Absence): ForgeAccount {
  const { name, pollInterval } = absence;
  let { failure } = absence;
  let connected: ForgeAccount | undefined;
  let receiver: HintReceiver | undefined;
  let listening: Promise<{ close(): Promise<void> } | undefined> | undefined;

  function account(): ForgeAccount {
    if (!connected) throw failure;
    return connected;
  }

  function listenIfConnected(): void {
    const to = receiver;
    if (!to) return;
    // A busy port would have refused the start. Now the polls go on without it.
    listening ??= connected?.listen?.(to).catch((error: unknown) => void to.trouble(messageOf(error)));
  }

  return {
    ...{ name, pollInterval },
    get account(): Person {
      return account().account;
    },
    get isAwaited(): boolean {
      return !connected;
    },
    async list(known, signal) {
      if (connected) return connected.list(known, signal);
      try {
        const signedIn = await absence.connect();
        const listing = await signedIn.list(known, signal);
        connected = signedIn;
        listenIfConnected();
        return listing;
      } catch (error) {
        failure = error;
        throw error;
      }
    },
    isListingDue: (hasFailures) => connected?.isListingDue(hasFailures) ?? true,
    open: (entry, key) => account().open(entry, key),
    survey: async (request) => await account().survey(request),
    glance: async (request) => await account().glance(request),
    asSetupError: (error) => connected?.asSetupError(error) ?? error,
    listen(given) {
      receiver = given;
      listenIfConnected();
      return Promise.resolve({
        async close() {
          receiver = undefined;
          await (await listening)?.close();
        },
      });
    },
  };
}
