// Requests are signed as Standard Webhooks 1.0 says, so a receiver can check them with one of its libraries.
import { createHmac } from 'node:crypto';
import { messageOf } from '../domain/message-of.ts';
import type { Receiver } from '../domain/notification.ts';
import { openWebFetch } from './shared/web-fetch.ts';
import { SourceError } from './source-error.ts';

/** Resolves once the receiver has taken the body. Any failure is a `SourceError` that says why. */
export type PostWebhook = (
  receiver: Receiver,
  id: string,
  body: string,
  signal: AbortSignal,
) => Promise<void>;

/** `keys` are by the name of their variable. */
export function webhookPoster(keys: Readonly<Record<string, Uint8Array>>, timeout = 15_000): PostWebhook {
  const fetch = openWebFetch();
  return async ({ address, signWith }, id, body, stopping) => {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signatures = Object.entries(keys)
      .filter(([name]) => signWith.includes(name))
      .map(
        ([, key]) => `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`,
      );
    const headers = {
      'content-type': 'application/json',
      'user-agent': 'steward',
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': signatures.join(' '),
    };
    const late = AbortSignal.timeout(timeout);
    const signal = AbortSignal.any([stopping, late]);
    const response = await fetch(address, {
      method: 'POST',
      headers,
      body,
      redirect: 'manual',
      signal,
    }).catch((error: unknown) => {
      throw failed(
        late.aborted
          ? `It did not answer within ${timeout / 1000} seconds.`
          : `It cannot be reached (${describePostFailure(error)}).`,
      );
    });
    // Only the status counts. The body may be endless, and its words are not to be shown.
    await response.body?.cancel().catch(() => undefined);
    if (!response.ok) throw failed(`It answered ${response.status}.${adviceOn(response.status)}`);
  };
}

const failed = (message: string): SourceError => new SourceError(message, { kind: 'refused' });

export function describePostFailure(error: unknown): string {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  return cause instanceof Error && 'code' in cause ? String(cause.code) : messageOf(cause);
}

function adviceOn(status: number): string {
  if (status >= 300 && status < 400) return ' Steward follows no redirect, so give the final address.';
  return [400, 401, 403].includes(status) ? ' Check that it has the same secret as Steward.' : '';
}
