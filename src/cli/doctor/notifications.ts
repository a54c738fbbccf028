import type { Settings } from '../../config/index.ts';
import { type Receiver, receiverName } from '../../domain/notification.ts';
import { isLoopback } from '../../platforms/loopback.ts';
import { openWebFetch } from '../../platforms/shared/web-fetch.ts';
import { describePostFailure } from '../../platforms/outgoing-webhook.ts';
import { type DoctorFinding, ok } from './finding.ts';

const name = 'notifications';

/** Sends none. A receiver that is down does not keep Steward from starting, so it is only a warning. */
export function checkNotifications({ notifications }: Settings): Promise<DoctorFinding[]> {
  return Promise.all(notifications.to.map(checkReceiver));
}

async function checkReceiver(receiver: Receiver): Promise<DoctorFinding> {
  const { kind, address, about } = receiver;
  const shown = receiverName(receiver);
  const warning = (message: string): DoctorFinding => ({ name, state: 'warning', message });
  const topics = `They go to ${shown}, about: ${about.join(', ')}.`;
  if (kind === 'chat')
    return ok(name, `${topics} Steward must be a member there, and says so at its first start.`);
  try {
    const signal = AbortSignal.timeout(10_000);
    const { status } = await openWebFetch()(address, { method: 'HEAD', redirect: 'manual', signal });
    if (status >= 300 && status < 400)
      return warning(
        `Asked with HEAD, ${shown} redirects. Steward follows no redirect, so give the final address.`,
      );
  } catch (error) {
    return warning(
      `Cannot reach ${shown} (${describePostFailure(error)}). Correct its address in notifications.to, or start it.`,
    );
  }
  const { protocol, hostname } = new URL(address);
  return protocol === 'http:' && !isLoopback(hostname)
    ? warning(`Tickets' text goes to ${shown} unencrypted. Give its https address.`)
    : ok(name, `${topics} It can be reached.`);
}
