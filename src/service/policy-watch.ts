import { unwatchFile, watchFile } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { activatePolicy } from '../app/access/activate-policy.ts';
import { noteCaps } from '../app/access/settings-changes.ts';
import type { AppContext } from '../app/context.ts';
import { adoptSchedules, scheduleFaults } from '../app/schedules/adopt-schedules.ts';
import { loadSettings, type Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import { messageOf } from '../domain/message-of.ts';
import { clearProblem, raiseProblem } from '../ledger/problems.ts';
import { allRepositories } from '../ledger/repositories.ts';
import { checkCapsArePriced } from './priced-caps.ts';

/** Half of a file can be valid too, so a file counts only once it has been left alone for this long. */
const quietTime = 1000;

/** Puts each saved policy, schedule and cost cap in force. An invalid file leaves the last good ones, and is a problem. */
export function watchPolicy(
  app: AppContext,
  started: Settings,
  secrets: Secrets,
  onSchedulesChanged: () => void,
): { close(): Promise<void> } {
  const { ledger, log, redact } = app;
  let timer: NodeJS.Timeout | undefined;
  const oneAtATime = pLimit(1);

  async function reload(): Promise<void> {
    try {
      const settings = await loadSettings(started.file);
      checkCapsArePriced(started, secrets, settings);
      await checkSchedules(app, settings);
      const version = await activatePolicy(app, settings.policy);
      await ledger.transact((tx) => noteCaps(tx, settings));
      ledger.changeCaps(settings);
      if (await adoptSchedules(app, settings.schedules)) onSchedulesChanged();
      await clearProblem(ledger.db, 'settings');
      if (version) log.info(`Policy ${version} is in force.`);
      if (!isDeepStrictEqual(fixedAtStart(settings), fixedAtStart(started))) {
        log.warn(
          'Settings beside the policy, the schedules and the cost caps have changed. They take effect at the next start.',
        );
      }
    } catch (error) {
      const message = redact(`${messageOf(error)} The last good policy stays in force.`);
      log.warn(message);
      await raiseProblem(ledger.db, 'settings', { kind: 'invalidSettings', message });
    }
  }

  function changed(): void {
    clearTimeout(timer);
    // If the ledger itself could not be written, the policy is still owed.
    timer = setTimeout(() => void oneAtATime(() => reload().catch(changed)), quietTime);
  }

  // Unlike `watch`, this follows editors and deployment tools that replace the file.
  watchFile(started.file, { interval: quietTime / 2 }, changed);
  // It may have changed since the start read it.
  changed();
  return {
    async close() {
      unwatchFile(started.file, changed);
      await oneAtATime(() => undefined);
      clearTimeout(timer);
    },
  };
}

/** The repositories of a forge that was down at the start may not be known yet. */
async function checkSchedules({ ledger, accounts }: AppContext, { schedules }: Settings): Promise<void> {
  const listed = schedules.filter(({ repository }) => !accounts.get(repository.forge)?.isAwaited);
  const fault = scheduleFaults(listed, await allRepositories(ledger.db)).find(({ isUnknown }) => isUnknown);
  if (fault) throw new Error(fault.message);
}

/** All but the policy, the schedules and the cost caps. An override that changes nothing else is left out. */
function fixedAtStart({ policy, schedules, repositories, ...settings }: Settings): unknown {
  const uncapped = { ticketCost: undefined, dailyCost: undefined, writtenCaps: [] };
  const common = { ...settings, budgets: { ...settings.budgets, ...uncapped } };
  const own = repositories.flatMap(({ forge, pattern, ...override }) => {
    const whole = { ...settings, ...override, budgets: { ...override.budgets, ...uncapped } };
    return isDeepStrictEqual(whole, common) ? [] : [{ forge, pattern, whole }];
  });
  return [common, own];
}
