// What a forge shows, in the words of GitHub's API, which Gitea's mostly follows. Each adapter parses into these.
import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import type { PictureLink } from '../../domain/picture.ts';
import type { BodyVersion, PullRequest, Thread } from '../../domain/thread.ts';
import type { RepositoryIds } from './ids.ts';

/** A forge's stamps are whole seconds, and are handled as such. */
export const stamp = z.iso.datetime({ offset: true }).transform((iso) => Math.floor(Date.parse(iso) / 1000));

export function toIso(seconds: number): string {
  return new Date(seconds * 1000).toISOString().replace('.000Z', 'Z');
}

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

interface Written {
  readonly id: number;
  /** Names the text in the forge's record of edits. */
  readonly node_id: string;
  readonly html_url: string;
  readonly user: Person;
  readonly body: string;
  /** Only where a forge shows uploads beside the text. */
  readonly assets?: readonly PictureLink[];
}

export interface Comment extends Written {
  readonly created_at: number;
  readonly updated_at: number;
}

export interface Issue extends Comment {
  readonly number: number;
  readonly title: string;
  readonly state: 'open' | 'closed';
  readonly locked: boolean;
  readonly closed_at?: number | null;
  readonly comments?: number;
  readonly labels: readonly string[];
  readonly assignees?: readonly Person[] | null;
  readonly pull_request?: object | null;
  readonly bodyVersion?: BodyVersion;
}

export interface PullPayload extends Issue {
  readonly merged_at?: number | null;
  readonly head: {
    readonly sha: string;
    readonly ref: string;
    readonly repo?: { readonly id: number } | null;
  };
  readonly base: { readonly sha: string; readonly ref: string; readonly repo: { readonly id: number } };
  /** Null until the forge has worked it out, and absent where it will not say. */
  readonly mergeable?: boolean | null;
  readonly mergeable_state?: string;
  readonly review_comments?: number;
}

export interface ReviewPayload extends Written {
  /** APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING. */
  readonly state: string;
  readonly submitted_at?: number | null;
  readonly commit_id?: string | null;
}

export interface InlinePayload extends Comment {
  readonly pull_request_review_id?: number | null;
  readonly in_reply_to_id?: number | null;
  readonly path: string;
  readonly line?: number | null;
  readonly original_line?: number | null;
  readonly start_line?: number | null;
  readonly original_start_line?: number | null;
  readonly side?: string | null;
  readonly start_side?: string | null;
  readonly subject_type?: string | null;
  readonly original_commit_id?: string | null;
  readonly diff_hunk: string;
}

export interface IssueEvent {
  readonly id: number;
  readonly event: string;
  readonly actor: Person;
  readonly created_at: number;
  readonly label?: { readonly name: string } | null;
  readonly assignee: Person;
  readonly assigner: Person;
  readonly rename?: { readonly from: string; readonly to: string } | null;
}

export const automaticChange = 'automatic_base_change_succeeded';
/** After each of these, a merge may bring other commits into the base than it would have before. */
export const baseEvents = ['base_ref_changed', 'base_ref_force_pushed', automaticChange];

export function isPull(item: Issue | PullPayload): item is PullPayload {
  return 'head' in item;
}

export function toThread(ids: RepositoryIds, item: Issue | PullPayload): Thread {
  return {
    id: ids.thread(item.number),
    url: item.html_url,
    title: item.title,
    author: item.user,
    open: item.state === 'open',
    ...(item.bodyVersion && { bodyVersion: item.bodyVersion }),
    ...(isPull(item) && { pull: toPullRequest(ids, item) }),
  };
}

export function toPullRequest(ids: RepositoryIds, pull: PullPayload): PullRequest {
  return {
    thread: ids.thread(pull.number),
    number: pull.number,
    label: `#${pull.number}`,
    url: pull.html_url,
    state: pull.merged_at ? 'merged' : pull.state,
    head: pull.head.sha,
    branch: pull.head.ref,
    base: pull.base.ref,
    fork: pull.head.repo?.id !== pull.base.repo.id,
  };
}
