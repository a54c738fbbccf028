import type { ForgeAccount } from '../../forge-account.ts';
import { listenForWebhooks } from '../webhook/listener.ts';
import type { AccountAdapter } from './adapter.ts';
import { AccountDeliveries } from './deliveries.ts';
import { Glances } from './glances.ts';
import { Listings } from './listings.ts';
import { ServedRepositories } from './served-repositories.ts';
import { Surveys } from './survey.ts';

export function forgeAccount(adapter: AccountAdapter): ForgeAccount {
  const { name, account, options } = adapter;
  const { webhook, pollInterval } = options;
  const served = new ServedRepositories(adapter);
  const listings = new Listings(adapter);
  const surveys = new Surveys(adapter, listings);
  const glances = new Glances(adapter);
  const deliveries = new AccountDeliveries(served, listings);

  return {
    ...{ name, account, pollInterval },
    async list(known, signal) {
      const { repositories, problems, notes } = await listings.read(known, signal);
      served.update(repositories);
      deliveries.noteListing(repositories);
      const lacks = (await adapter.checkMerger?.(repositories)) ?? [];
      return { repositories, problems: [...problems, ...lacks], notes };
    },
    isListingDue: (hasFailures) => listings.isDue(hasFailures),
    open: (entry, key) => served.open(entry, key),
    async survey(request) {
      for (const { entry, key } of request.repositories) served.add(entry, key);
      return { ...(await surveys.next(request, glances.replacesVisits)), needsListing: listings.isDoubted };
    },
    glance: (request) => glances.next(request),
    asSetupError: (error) => adapter.asSetupError(error),
    ...(webhook && {
      async listen(receiver) {
        const listening = await listenForWebhooks(adapter, webhook, (...delivery) =>
          deliveries.take(...delivery),
        );
        deliveries.sendHintsTo(receiver);
        return {
          async close() {
            deliveries.sendHintsTo(undefined);
            await listening.close();
          },
        };
      },
    }),
  };
}
