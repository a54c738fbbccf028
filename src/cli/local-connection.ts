import { parseInput } from '../app/operations/operation.ts';
import type { Call, StewardConnection } from './call.ts';
import type { Flags } from './commands/options.ts';
import { type OpenedLedger, openForReading } from './open-ledger.ts';

/** Runs operations in this process, on the ledger that the settings file names. */
export function connectLocally(flags: Flags): StewardConnection {
  let reading: OpenedLedger | undefined;

  async function close(): Promise<void> {
    await reading?.db.destroy();
    reading = undefined;
  }

  const call: Call = async (operation, given) => {
    if (operation.needsService) {
      const { connectTo, ownAddress } = await import('./remote-connection.ts');
      return connectTo(await ownAddress(flags)).call(operation, given);
    }
    const input = parseInput(operation.input, given);
    if (operation.access === 'read') {
      reading ??= await openForReading(flags);
      return operation.run({ ...reading, wholeDb: reading.db, limitedTo: undefined }, input);
    }
    // The write may make the ledger, where reads saw an empty one in its place.
    await close();
    const { runningOrNot, whileRunning } = await import('./open-operator.ts');
    return (operation.worksWhileStopped ? runningOrNot : whileRunning)(flags, (operator, settings) => {
      const { db } = operator.ledger;
      const context = { db, wholeDb: db, limitedTo: undefined, places: settings, operator, settings };
      return operation.run(context, input);
    });
  };
  return { call, close };
}
