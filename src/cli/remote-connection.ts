import { parseInput } from '../app/operations/operation.ts';
import { Refusal } from '../app/queries/refusal.ts';
import { loadSettings } from '../config/index.ts';
import { isRunning } from '../config/state-lock.ts';
import { SetupError } from '../domain/setup-error.ts';
import { type ApiAddress, ApiClient } from '../http/api/client.ts';
import { panelLink, panelToken } from '../http/panel/token.ts';
import { isLoopback } from '../platforms/loopback.ts';
import type { StewardConnection } from './call.ts';
import type { Flags } from './commands/options.ts';

/** Runs operations in a service, through its API. */
export function connectTo(address: ApiAddress): StewardConnection {
  const client = new ApiClient(address);
  return {
    call: async (operation, given) => client.call(operation, parseInput(operation.input, given)),
    close: () => Promise.resolve(),
  };
}

/** Of the service that the settings file names, on this machine. */
export async function ownAddress({ config }: Flags): Promise<ApiAddress> {
  const { stateDir, panel } = await loadSettings(config);
  if (!isRunning(stateDir))
    throw new Refusal(
      'conflict',
      'Steward is not running, so nothing was done. Run `steward start`, then try again.',
    );
  const token = await panelToken(stateDir);
  return { url: new URL(panelLink(panel, token)).origin, token };
}

/** No refusal repeats what was given, which may hold a token. */
export function remoteAddress(server: string, env: NodeJS.ProcessEnv): ApiAddress {
  const refuse = (message: string): SetupError => new SetupError('settings', message);
  const url = URL.parse(server.trim());
  if (!url || !/^https?:$/.test(url.protocol))
    throw refuse(
      "STEWARD_URL or --server must be the address of Steward's panel, such as https://steward.example.com.",
    );
  if (url.username || url.password || url.search)
    throw refuse('STEWARD_URL or --server must be only an address. Put the token in STEWARD_TOKEN.');
  if (
    url.protocol === 'http:' &&
    !isLoopback(url.hostname) &&
    !/^(1|true|yes)$/i.test(env.STEWARD_ALLOW_HTTP ?? '')
  ) {
    throw refuse(
      `Nothing was sent: anyone on the way to ${url.origin} could read the token. ` +
        'Use https or an SSH tunnel or, on a network that you trust, set STEWARD_ALLOW_HTTP=1.',
    );
  }
  const token = env.STEWARD_TOKEN?.trim();
  if (!token)
    throw refuse(
      `STEWARD_TOKEN is not set. Make a token for ${url.origin} there, with \`steward tokens create NAME\`.`,
    );
  if (!/^[\w-]+$/.test(token))
    throw refuse('STEWARD_TOKEN is no token. Give its value alone, without quotes or spaces.');
  return { url: url.origin + url.pathname.replace(/\/(api\/v1\/?)?$/, ''), token };
}
