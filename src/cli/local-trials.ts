import { parseInput } from '../app/operations/operation.ts';
import { Trials } from '../app/trials/trials.ts';
import { loadSettings } from '../config/index.ts';
import { loadRouterSecrets } from '../config/secrets.ts';
import { Ledger } from '../ledger/ledger.ts';
import { trialRouters } from '../service/trial-routers.ts';
import type { Call } from './call.ts';
import type { Flags } from './commands/options.ts';
import { openForReading } from './open-ledger.ts';
import { localActor } from './open-operator.ts';
import { warn } from './terminal.ts';

/** Runs the operations on trials in this process. It needs no service and no forge's token, and makes no ledger. */
export async function withLocalTrials<Result>(
  flags: Flags,
  work: (call: Call) => Promise<Result>,
): Promise<Result> {
  const settings = await loadSettings(flags.config);
  const secrets = await loadRouterSecrets(settings, process.env);
  const { redact } = secrets;
  const { db } = await openForReading(flags);
  const ledger = new Ledger(db, { ...settings, signal: () => undefined });
  const log = { warn: (message: string) => warn(redact(message)) };
  const trials = new Trials({ ledger, redact, routersFor: trialRouters({ settings, secrets, ledger, log }) });
  const context = {
    ...{ db, wholeDb: db, limitedTo: undefined, places: settings, settings, service: { trials } },
    operator: { ledger, redact, actor: localActor() },
  };
  try {
    return await work((operation, given) => operation.run(context, parseInput(operation.input, given)));
  } finally {
    await trials.close();
    await ledger.close();
  }
}
