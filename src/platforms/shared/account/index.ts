import type { ForgeAccount } from '../../forge-account.ts';
import { hintForDelivery, repositoryNumberIn } from '../webhook/deliveries.ts';
import { listenForWebhooks } from '../webhook/listener.ts';
import type { AccountAdapter } from './adapter.ts';
import { listRepositories } from './listing.ts';
import { ServedRepositories } from './served-repositories.ts';

export function forgeAccount(adapter: AccountAdapter): ForgeAccount {
  const { name, account, options } = adapter;
  const { webhook, pollInterval, repositories: selectors } = options;
  const served = new ServedRepositories(adapter);
  const setting = `${name}.repository`;

  function take(event: string, payload: unknown): boolean {
    const repository = served.withNumber(repositoryNumberIn(payload) ?? 0);
    const hint = repository && hintForDelivery(repository.connection, event, payload, repository.checkHint);
    if (hint) repository.connection.repeater.notify(hint);
    return hint !== undefined;
  }

  return {
    ...{ name, account, pollInterval },
    async list(known, signal) {
      const listing = await listRepositories(adapter.finder(signal), { setting, selectors, known });
      served.update(listing.repositories);
      const lacks = (await adapter.checkMerger?.(listing.repositories)) ?? [];
      return { ...listing, problems: [...listing.problems, ...lacks] };
    },
    open: (entry, key) => served.open(entry, key),
    asSetupError: (error) => adapter.asSetupError(error),
    ...(webhook && {
      async listen(receiver) {
        const listening = await listenForWebhooks(adapter, webhook, take);
        served.sendHintsTo(receiver);
        return {
          async close() {
            served.sendHintsTo(undefined);
            await listening.close();
          },
        };
      },
    }),
  };
}
