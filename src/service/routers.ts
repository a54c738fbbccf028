import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import type { RouterSettings } from '../config/settings.ts';
import { statePaths } from '../config/state-paths.ts';
import type { Router } from '../runner/index.ts';
import { type AgentHost, routerFor } from './agents.ts';
import type { Closers } from './closers.ts';

/** Opens a router for each model that the file gives one, and gives the look-up. */
export async function openRouters(
  settings: Settings,
  secrets: Secrets,
  host: AgentHost,
  closers: Closers,
): Promise<(wanted: RouterSettings) => Router> {
  const common = await closers.keep(routerFor(settings, secrets, host));
  const opened = [{ of: settings.router, router: common }];
  const find = (wanted: RouterSettings): Router | undefined =>
    opened.find(({ of }) => isDeepStrictEqual(of, wanted))?.router;
  for (const { agent, router: of } of settings.repositories) {
    if (find(of)) continue;
    const dir = join(statePaths(settings.stateDir).router, String(opened.length));
    opened.push({
      of,
      router: await closers.keep(routerFor({ ...settings, agent, router: of }, secrets, host, dir)),
    });
  }
  return (wanted) => find(wanted) ?? common;
}
