// Opening and finding Steward's own issues and pull requests, in which forges differ only by their words.
import type { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import type { Thread } from '../../domain/thread.ts';
import type { IssueDraft, PullDraft } from '../forge.ts';
import type { Permit } from '../source.ts';
import type { RepositoryClient } from './connection.ts';
import { answered, ForgeError, type understoodFrom } from './forge-error.ts';
import type { RepositoryIds } from './ids.ts';
import { type Issue, type PullPayload, toThread } from './items.ts';
import { isOwnWithKey, withMarker } from './marker.ts';
import type { outgoingText } from './outgoing-text.ts';
import { newDescription } from './pull-upkeep.ts';

export interface ThreadOpener {
  readonly client: RepositoryClient;
  readonly text: ReturnType<typeof outgoingText>;
  readonly understood: ReturnType<typeof understoodFrom>;
  readonly schemas: { readonly issue: z.ZodType<Issue>; readonly pull: z.ZodType<PullPayload> };
  findPull(branch: string): Promise<Thread | undefined>;
  /** The status with which the forge refuses a branch's second pull request. */
  readonly duplicateStatus: number;
  /** Only where a title's start makes a draft, and no field does. */
  readonly draftPrefix?: string;
  /** Whether such a refusal may only mean that the forge's reads lag behind its writes. */
  mayBeLag?(refusal: string): boolean;
}

export async function openIssue(
  { client, text, understood, schemas }: ThreadOpener,
  { key, title, body }: IssueDraft,
  permit: Permit,
): Promise<Thread> {
  const issue = { title: text.safeTitle(title), body: withMarker({ key }, text.safeBody(body)) };
  const answer = await client.inWriteLane(permit, (write) => write('POST', 'issues', issue));
  return toThread(client.ids, understood(schemas.issue, answer, 'new issue'));
}

/** The oldest of these issues that Steward opened with this key. */
export function issueWithKey(
  ids: RepositoryIds,
  issues: readonly Issue[],
  account: Person,
  key: string,
): Thread | undefined {
  const [issue] = issues.filter(isOwnWithKey(account, key)).sort((a, b) => a.number - b.number);
  return issue && toThread(ids, issue);
}

/** The newest of these pull requests that comes from this branch of the repository itself. */
export function pullOfBranch(
  ids: RepositoryIds,
  pulls: readonly PullPayload[],
  branch: string,
): Thread | undefined {
  return pulls
    .toSorted((a, b) => b.number - a.number)
    .map((pull) => toThread(ids, pull))
    .find(({ pull }) => pull?.branch === branch && !pull.fork);
}

/** A forge allows a branch one open pull request, so an attempt that a look missed still cannot be doubled. */
export async function openPull(opener: ThreadOpener, draft: PullDraft, permit: Permit): Promise<Thread> {
  const { client, text, understood, schemas, duplicateStatus } = opener;
  const existing = await opener.findPull(draft.branch);
  if (existing) return existing;

  const { branch: head, base, isDraft } = draft;
  const title = text.safeTitle(draft.title, client.repository.full_name);
  const asDraft = opener.draftPrefix ? { title: opener.draftPrefix + title } : { draft: true };
  const pull = {
    head,
    base,
    title,
    body: await newDescription(client, text, draft),
    ...(isDraft && asDraft),
  };
  try {
    const answer = await client.inWriteLane(permit, (write) => write('POST', 'pulls', pull));
    return toThread(client.ids, understood(schemas.pull, answer, 'new pull request'));
  } catch (error) {
    // Not every plan has drafts.
    if (isDraft && answered(error, 422) && /draft pull requests are not supported/i.test(error.message))
      return openPull(opener, { ...draft, isDraft: false }, permit);
    if (answered(error, 403)) throw new ForgeError(error.message, { kind: 'gone' }, 403);
    if (!(error instanceof ForgeError)) throw error;
    const mayBeDuplicate = error.status === duplicateStatus;
    if (error.fault.kind !== 'unclear' && !mayBeDuplicate) throw error;
    const opened = await opener.findPull(draft.branch).catch(() => undefined);
    if (opened) return opened;
    const mayBeLag = mayBeDuplicate && opener.mayBeLag?.(error.message);
    throw mayBeLag ? new ForgeError(error.message, { kind: 'refused' }, duplicateStatus) : error;
  }
}
