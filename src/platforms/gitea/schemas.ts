import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import type { RepositoryIds } from '../shared/ids.ts';
import {
  type Comment,
  type InlinePayload,
  type Issue,
  type IssueEvent,
  type PullPayload,
  type ReviewPayload,
  stamp,
  text,
} from '../shared/items.ts';
import type * as Api from './api-types.ts';
import type { Fields } from './payloads.ts';

const labelSchema = z.object({ name: z.string() } satisfies Fields<Api.Label>);
const branchSchema = z.object({
  label: text,
  ref: text,
  sha: text,
  repo_id: z.number(),
} satisfies Fields<Api.PRBranchInfo>);

const assets = z
  .array(z.object({ uuid: z.string(), name: z.string() } satisfies Fields<Api.Attachment>))
  .nullish()
  .transform((all) =>
    (all ?? [])
      .filter(({ name }) => /\.(png|jpe?g|gif|webp)$/i.test(name))
      .map(({ uuid, name }) => ({ address: `/attachments/${uuid}`, alt: name })),
  );

/** Gitea's own accounts have these ids. */
const [ghost, actions] = [-1, -2];

const reviewStates: Readonly<Record<string, string>> = {
  REQUEST_CHANGES: 'CHANGES_REQUESTED',
  COMMENT: 'COMMENTED',
};

/** A timeline's entry. */
export interface TimelineItem extends IssueEvent {
  readonly review?: number;
  /** The URL of a thread that refers to this one. */
  readonly referrer?: string;
}

/** The schemas whose results name a source. */
export class GiteaSchemas {
  readonly person: z.ZodType<Person>;
  readonly comment: z.ZodType<Comment>;
  readonly issue: z.ZodType<Issue>;
  readonly pull: z.ZodType<PullPayload>;
  readonly review: z.ZodType<ReviewPayload & { readonly comments_count: number }>;
  readonly inline: z.ZodType<InlinePayload>;
  readonly timelineItem: z.ZodType<TimelineItem>;

  constructor({ source, deletedAccount }: RepositoryIds) {
    const person = z
      .object({ id: z.number(), login: z.string() } satisfies Fields<Api.User>)
      .nullish()
      .transform((user): Person => {
        if (!user || user.id === ghost || user.id === 0) return deletedAccount;
        return {
          source,
          id: String(user.id),
          login: user.login,
          kind: user.id === actions ? 'bot' : 'person',
        };
      });
    const written = { id: z.number(), html_url: z.string(), user: person, body: text };
    const dated = { ...written, created_at: stamp, updated_at: stamp };
    const named = <T extends { html_url: string; user: Person; original_author?: string }>({
      original_author,
      ...item
    }: T): Omit<T, 'original_author'> & { node_id: string } =>
      // What was migrated from another forge stands under the name of whoever migrated it.
      ({ ...item, node_id: item.html_url, ...(original_author && { user: deletedAccount }) });
    const opening = {
      ...dated,
      number: z.number(),
      title: z.string(),
      state: z.string().transform((state) => (state === 'open' ? 'open' : 'closed')),
      is_locked: z.boolean(),
      closed_at: stamp.nullish(),
      comments: z.number(),
      labels: z
        .array(labelSchema)
        .nullish()
        .transform((labels) => labels?.map(({ name }) => name) ?? []),
      assignees: z.array(person).nullish(),
    } satisfies Fields<Api.Issue> & Fields<Api.PullRequest>;

    this.person = person;
    this.comment = z
      .object({ ...dated, assets, original_author: text } satisfies Fields<Api.Comment>)
      .transform(named);
    this.issue = z
      .object({
        ...opening,
        assets,
        original_author: text,
        pull_request: z.object({}).nullish(),
      } satisfies Fields<Api.Issue>)
      .transform((issue) => ({ ...named(issue), locked: issue.is_locked }));

    this.pull = z
      .object({
        ...opening,
        merged_at: stamp.nullish(),
        mergeable: z.boolean(),
        draft: z.boolean().optional(),
        head: branchSchema,
        base: branchSchema,
      } satisfies Fields<Api.PullRequest>)
      .transform(({ head, base, ...pull }) => ({
        ...named(pull),
        locked: pull.is_locked,
        // No draft is mergeable, whatever its conflicts.
        mergeable: pull.draft ? undefined : pull.mergeable,
        // `label` outlasts the branch. A push to `refs/for`, which any reader may make, has none and counts as a fork.
        head: { sha: head.sha, ref: head.label || head.ref, repo: head.label ? { id: head.repo_id } : null },
        base: { sha: base.sha, ref: base.label, repo: { id: base.repo_id } },
      }));

    this.review = z
      .object({
        ...written,
        state: z.string(),
        dismissed: z.boolean(),
        commit_id: text,
        comments_count: z.number(),
        updated_at: stamp,
      } satisfies Fields<Api.PullReview>)
      .transform(({ state, dismissed, updated_at, ...review }) => ({
        ...named(review),
        state: dismissed ? 'DISMISSED' : (reviewStates[state] ?? state),
        // Gitea's `submitted_at` is when the draft was begun.
        submitted_at: updated_at,
      }));

    this.inline = z
      .object({
        ...dated,
        path: z.string(),
        position: z.number(),
        original_position: z.number(),
        diff_hunk: text,
      } satisfies Fields<Api.PullReviewComment>)
      .transform(({ position, original_position, ...inline }) => ({
        ...named(inline),
        line: position || original_position,
        side: position ? 'RIGHT' : 'LEFT',
      }));

    this.timelineItem = z
      .object({
        id: z.number(),
        type: z.string(),
        user: person,
        body: text,
        created_at: stamp,
        label: labelSchema.nullish(),
        assignee: person,
        removed_assignee: z.boolean(),
        old_title: text,
        new_title: text,
        review_id: z.number(),
        ref_issue: z.object({ html_url: z.string() } satisfies Fields<Api.Issue>).nullish(),
      } satisfies Fields<Api.TimelineComment>)
      .transform(({ id, type, user, created_at, label, assignee, ...item }) => ({
        ...{ id, created_at, label, assignee, actor: user, assigner: user },
        event: eventName(type, type === 'label' ? item.body === '' : item.removed_assignee),
        rename: type === 'change_title' ? { from: item.old_title, to: item.new_title } : undefined,
        review: type === 'review' ? item.review_id : undefined,
        referrer: item.ref_issue?.html_url,
      }));
  }
}

const eventNames: Readonly<Record<string, string>> = {
  close: 'closed',
  reopen: 'reopened',
  lock: 'locked',
  unlock: 'unlocked',
  label: 'labeled',
  assignees: 'assigned',
  change_title: 'renamed',
  change_target_branch: 'base_ref_changed',
  delete_branch: 'head_ref_deleted',
};

function eventName(type: string, isUndone: boolean): string {
  return `${isUndone ? 'un' : ''}${eventNames[type] ?? type}`;
}
