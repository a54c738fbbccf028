import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../app/queries/refusal.ts';
import type { TrialRouters } from '../app/trials/trial.ts';
import type { TrialParts } from '../app/trials/trials.ts';
import { howToPrice } from '../app/trials/words.ts';
import type { Settings } from '../config/index.ts';
import { settingsForRepository } from '../config/overrides.ts';
import { routerWithModel } from '../config/router-section.ts';
import type { RouterSecrets } from '../config/secrets.ts';
import type { RouterSettings } from '../config/settings.ts';
import { statePaths } from '../config/state-paths.ts';
import { writtenCapOver } from '../domain/budgets.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import { openGateway } from '../gateway/index.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { findRepository } from '../ledger/repositories.ts';
import type { Router } from '../runner/index.ts';
import { type AgentHost, directRouterFor, routerFor, sandboxFor } from './agents.ts';
import { assembled, type Closers } from './closers.ts';
import { lacksPrice } from './priced-caps.ts';

/** An agent for each case is far heavier than a request. */
const casesAtOnce = { direct: 4, agent: 2 };

export interface RouterSource {
  readonly settings: Settings;
  readonly secrets: RouterSecrets;
  readonly ledger: Ledger;
  readonly log: { warn(message: string): void };
  /** The running service's. Without one, each router gets a gateway and a sandbox of its own. */
  readonly host?: AgentHost;
}

/** A trial has routers of its own, so it shares no checkout with the Evals of new messages. */
export function trialRouters(source: RouterSource): TrialParts['routersFor'] {
  const { settings, secrets, ledger, log } = source;
  return async (model, repositories): Promise<TrialRouters> => {
    const chosen = new Map<RepositoryKey | null, Record<'tried' | 'inForce', RouterSettings>>();
    for (const key of repositories) {
      const repository = key && (await findRepository(ledger.db, key));
      const own = repository ? settingsForRepository(settings, repository) : settings;
      const { router: inForce, budgets } = own;
      const tried = model === undefined ? inForce : routerWithModel(own, model.trim());
      if ('fault' in tried) throw new Refusal('invalid', tried.fault);
      const cap = writtenCapOver('router', budgets) ?? writtenCapOver('router', ledger.options.budgets);
      if (cap && lacksPrice({ ...tried, env: secrets.routerEnv })) {
        const fault = `budgets.${cap} is set, but Steward knows no price for ${tried.model ?? "the router's model"}.`;
        throw new Refusal('invalid', `${fault} ${howToPrice}`);
      }
      chosen.set(key, { tried, inForce });
    }
    const all = [...chosen.values()].map(({ tried }) => tried);
    const opened = new Map<string, Promise<{ router: Router; stop: () => Promise<void> }>>();
    return {
      models: [...new Set(all.map((each) => each.model ?? null))],
      atOnce: casesAtOnce[all.every(({ direct }) => direct) ? 'direct' : 'agent'],
      async of(repository, side) {
        const router = chosen.get(repository)?.[side] ?? settings.router;
        const name = JSON.stringify(router);
        const dir = join(statePaths(settings.stateDir).router, `trial-${opened.size}`);
        const opening =
          opened.get(name) ??
          assembled(log, async (closers) => {
            const own = { ...settings, router };
            const { host } = source;
            return {
              router: await (host
                ? closers.keep(routerFor(own, secrets, host, dir))
                : openLoneRouter(own, secrets, log, closers)),
            };
          });
        opened.set(name, opening);
        return (await opening).router;
      },
      async close() {
        await Promise.allSettled([...opened.values()].map(async (opening) => (await opening).stop()));
      },
    };
  };
}

/** For a command. A sandbox that opened on the service's own directory would kill what the service runs there. */
export async function openLoneRouter(
  settings: Settings,
  secrets: RouterSecrets,
  log: RouterSource['log'],
  closers: Closers,
): Promise<Router> {
  const gateway = await closers.keep(openGateway(log));
  if (settings.router.direct) return closers.keep(directRouterFor(settings, secrets, gateway));
  const stateDir = await mkdtemp(join(tmpdir(), 'steward-router-'));
  closers.add(() => rm(stateDir, { recursive: true, force: true }));
  const inScratch = { ...settings, stateDir };
  const sandbox = await closers.keep(sandboxFor(inScratch, { files: [...secrets.files, settings.stateDir] }));
  return closers.keep(routerFor(inScratch, secrets, { sandbox, gateway }));
}
