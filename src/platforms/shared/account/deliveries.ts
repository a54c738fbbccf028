import { z } from 'zod';
import type { ListedRepository } from '../../forge-account.ts';
import type { HintReceiver } from '../../source.ts';
import { fingerprint } from '../polling/cursor.ts';
import { hintForDelivery } from '../webhook/deliveries.ts';
import { HintRepeater } from '../webhook/hints.ts';
import { ownerOf } from './listing.ts';
import type { Listings } from './listings.ts';
import type { ServedRepositories } from './served-repositories.ts';

const login = z.object({ login: z.string().toLowerCase() }).optional().catch(undefined);
const envelope = z
  .object({
    repository: z.object({ id: z.number(), full_name: z.string().toLowerCase().optional() }).nullish(),
    installation: z.object({ account: login }).nullish(),
    organization: login,
  })
  .catch({});

/** These can change which repositories there are, or which of them the account can write to. */
const aboutAccess =
  /^(?:repository|public|installation(?:_repositories|_target)?|member|membership|team|team_add)$/;
const listAgain = { read: 'repositories' } as const;

/** Turns the webhooks of all an account's repositories into hints. */
export class AccountDeliveries {
  readonly #served: ServedRepositories;
  readonly #listings: Listings;
  readonly #repeater = new HintRepeater();
  #listed = '';

  constructor(served: ServedRepositories, listings: Listings) {
    this.#served = served;
    this.#listings = listings;
  }

  /** Says whether it calls for a read. An App or an organisation's webhook hears of other repositories too. */
  take(event: string, payload: unknown): boolean {
    const { repository, installation, organization } = envelope.parse(payload);
    const served = repository ? this.#served.withNumber(repository.id) : undefined;
    const isCovered = this.#listings.covers(repository?.full_name ?? '');
    if (aboutAccess.test(event)) {
      const owner = (installation?.account ?? organization)?.login;
      const isOwners = this.#listings.selectors.some((selector) => ownerOf(selector) === owner);
      return (repository ? served !== undefined || isCovered : isOwners) && this.#notifyListing();
    }
    if (!repository) return false;
    // Its first poll reads back to the previous listing, and so finds what this delivery is about.
    if (!served)
      return isCovered && this.#listings.doubt(repository.id, repository.full_name) && this.#notifyListing();
    const hint = hintForDelivery(served.connection, event, payload, served.checkHint);
    if (hint) served.connection.repeater.notify(hint);
    return hint !== undefined;
  }

  /** A listing can lag behind a delivery, so the hint is repeated until one differs. */
  noteListing(repositories: readonly ListedRepository[]): void {
    const listed = fingerprint(
      repositories.map(({ id, name, archived, isPrivate }) => [id, name, archived, isPrivate]),
    );
    if (listed !== this.#listed) this.#repeater.answered(listAgain);
    this.#listed = listed;
  }

  /** With nothing, no hint is sent or repeated any more. */
  sendHintsTo(receiver: HintReceiver | undefined): void {
    this.#served.sendHintsTo(receiver);
    if (receiver) this.#repeater.start((hint) => receiver.notify(hint));
    else this.#repeater.stop();
  }

  #notifyListing(): true {
    this.#repeater.notify(listAgain);
    return true;
  }
}
