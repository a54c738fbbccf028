import type { AppContext } from '../app/context.ts';
import { openNotifier } from '../app/notifications/notifier.ts';
import type { Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import { webhookPoster } from '../platforms/outgoing-webhook.ts';
import { runPeriodically } from './chores.ts';

const roundsPerDelay = 6;

/** With no receiver it forgets those of earlier runs, and then does nothing. */
export async function runNotifications(
  app: AppContext,
  { notifications, stateDir }: Settings,
  { signingKeys }: Secrets,
): Promise<{ close(): Promise<void> }> {
  const stopping = new AbortController();
  const context = { ...app, postWebhook: webhookPoster(signingKeys), signal: stopping.signal };
  const notifier = await openNotifier(context, notifications, stateDir);
  const interval = notifications.delay / roundsPerDelay;
  const chore = { name: 'work out notifications', interval, atOnce: true, run: () => notifier.round() };
  const rounds = runPeriodically(notifications.to.length > 0 ? [chore] : [], app.log);
  return {
    close() {
      stopping.abort();
      return rounds.close();
    },
  };
}
