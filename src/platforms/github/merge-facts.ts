import { z } from 'zod';
import { type Person, samePerson } from '../../domain/person.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { MergeFacts } from '../forge.ts';
import { ciVerdict, haveTestedBase } from '../shared/checks.ts';
import { answered, ForgeError, nothingOn } from '../shared/forge-error.ts';
import {
  automaticChange,
  baseEvents,
  type PullPayload,
  type ReviewPayload,
  stamp,
  toPullRequest,
} from '../shared/items.ts';
import { standingVerdicts, toVerdict } from '../shared/verdicts.ts';
import type { Client } from './client.ts';
import type { Connection } from './connection.ts';
import { understood } from './github-error.ts';
import { personSchema, reviewSchema } from './payloads.ts';
import { readPull } from './reader.ts';

export async function mergeFacts(connection: Connection, thread: ThreadId): Promise<MergeFacts> {
  const { client, checks, options, account } = connection;
  const pull = await readPull(client, thread);
  const size = understood(z.object({ additions: z.number(), deletions: z.number() }), pull, 'pull request');
  const found = await checks.on(pull.head.sha, { fresh: true, withHistory: true });
  const hidesFailure = await checks.hidesFailedWorkflow(pull.head.sha);
  const reviews = await standingReviews(client, pull);
  // Read last, so that it also shows a change of base during the other reads.
  const timeline = await Timeline.of(client, pull);
  const change = await timeline.lastChangeOfBase();

  const seen = hidesFailure ? 'failed' : ciVerdict(found, client.now, options.ciSettle);
  const ci = seen === 'passed' && checks.areIncomplete ? verdictOfUnseen(pull) : seen;
  const isOutdated = change && !haveTestedBase(found, change.created_at);
  const approvals = reviews.filter(({ state }) => state === 'APPROVED');
  const lastCheckBegan = found.reduce((latest, { began }) => Math.max(latest, began), 0);
  return {
    pull: toPullRequest(client.ids, pull),
    changedLines: size.additions + size.deletions,
    ci: ci === 'passed' && isOutdated ? 'outdated' : ci,
    queue: timeline.queueState(account, approvals, lastCheckBegan),
    reviews: reviews.map((review) =>
      toVerdict(review, change !== undefined && !timeline.follows(review, change)),
    ),
  };
}

/** GitHub calls a pull request `unstable` while any check has not passed, also one that the token may not read. */
function verdictOfUnseen({ number, state, mergeable_state }: PullPayload): MergeFacts['ci'] {
  if (state === 'open' && mergeable_state === 'unknown')
    throw new ForgeError(`GitHub has yet to say whether all checks of #${number} passed`, {
      kind: 'refused',
    });
  return mergeable_state === 'unstable' ? 'pending' : 'passed';
}

async function standingReviews(client: Client, pull: PullPayload): Promise<ReviewPayload[]> {
  const items = await client.list(`pulls/${pull.number}/reviews`, { fresh: true });
  // One review that cannot be read might be a change request, so none is passed over.
  return standingVerdicts(understood(z.array(reviewSchema), items, 'review'));
}

const queueEvents = ['added_to_merge_queue', 'removed_from_merge_queue'];

const anyItem = z.looseObject({ event: z.string().optional(), id: z.unknown().optional() });
const eventSchema = z.object({
  event: z.string(),
  node_id: z.string(),
  actor: personSchema,
  created_at: stamp,
});
type TimelineEvent = z.infer<typeof eventSchema> & { readonly position: number };

const oldBaseQuery = `query ($ids: [ID!]!) { nodes(ids: $ids) { ... on AutomaticBaseChangeSucceededEvent { oldBase } } }`;
const oldBaseAnswer = z.object({ nodes: z.tuple([z.object({ oldBase: z.string() })]) });

/** What happened to a pull request, in order. A review names its commit, but only this tells which base it saw. */
class Timeline {
  readonly #client: Client;
  readonly #pull: PullPayload;
  readonly #events: TimelineEvent[] = [];
  readonly #reviewPositions = new Map<unknown, number>();

  static async of(client: Client, pull: PullPayload): Promise<Timeline> {
    const list = (name: string): Promise<unknown[]> =>
      client.list(`issues/${pull.number}/${name}`, { fresh: true });
    // The events lack only the reviews, so a review in the very second of a change then counts as before it.
    const items = (await list('timeline').catch(nothingOn(403, 404))) ?? (await list('events'));
    return new Timeline(client, pull, items);
  }

  private constructor(client: Client, pull: PullPayload, items: readonly unknown[]) {
    this.#client = client;
    this.#pull = pull;
    for (const [position, item] of understood(z.array(anyItem), items, 'timeline').entries()) {
      if (item.event === 'reviewed') this.#reviewPositions.set(item.id, position);
      if ([...baseEvents, ...queueEvents].includes(item.event ?? ''))
        this.#events.push({ ...understood(eventSchema, item, 'timeline event'), position });
    }
  }

  async lastChangeOfBase(): Promise<TimelineEvent | undefined> {
    for (const change of this.#events.filter(({ event }) => baseEvents.includes(event)).reverse()) {
      if (change.event !== automaticChange || !(await this.#isRenaming(change))) return change;
    }
    return undefined;
  }

  /** Stamps are whole seconds, so within one the timeline's order decides. */
  follows({ id, submitted_at }: ReviewPayload, { created_at, position }: TimelineEvent): boolean {
    if (submitted_at !== created_at) return (submitted_at ?? 0) > created_at;
    return (this.#reviewPositions.get(id) ?? -1) > position;
  }

  /** A removal stands until a later approval or check gives a reason to try again. Steward's own does not. */
  queueState(
    account: Person,
    approvals: readonly ReviewPayload[],
    lastCheckBegan: number,
  ): MergeFacts['queue'] {
    const last = this.#events.findLast(({ event }) => queueEvents.includes(event));
    if (!last) return undefined;
    if (last.event === 'added_to_merge_queue') return 'waiting';
    const isOvertaken = lastCheckBegan > last.created_at || approvals.some((one) => this.follows(one, last));
    return isOvertaken || samePerson(last.actor, account) ? undefined : 'removed';
  }

  /** GitHub has one event for a base that was renamed and one that was merged away. Only the first redirects. */
  async #isRenaming({ node_id }: TimelineEvent): Promise<boolean> {
    const data = await this.#client.graphql(oldBaseQuery, { ids: [node_id] }).catch(nothingOn(403, 404));
    const oldBase = oldBaseAnswer.safeParse(data).data?.nodes[0].oldBase;
    if (oldBase === undefined) return false;
    try {
      await this.#client.get(z.unknown(), `branches/${encodeURIComponent(oldBase)}`, { fresh: true });
      return oldBase === this.#pull.base.ref;
    } catch (error) {
      if (answered(error, 301, 403, 404)) return error.status === 301;
      throw error;
    }
  }
}
