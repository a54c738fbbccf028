import { z } from 'zod';
import { isPull } from '../state/records.ts';
import type { Account, Credential, Permission, PullThread, Stored, Thread } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';
import type { World } from '../state/world.ts';
import { found, invalid, redirect, refuse, type Answer } from './answer.ts';

/** Handlers by operation, spelt as in GitHub's OpenAPI description. */
export type Routes = Record<string, (call: Call) => Answer>;

export interface Incoming extends Credential {
  method: string;
  url: URL;
  accept?: string;
  body: string;
  /** Whether lists do not show this item yet. */
  lags?: (item: Stored) => boolean;
}

export const bodyText = z
  .string()
  .refine((text) => [...text].length <= 65_536, 'Body is too long (maximum is 65536 characters)');

export const commentText = bodyText.refine((text) => text.trim() !== '', 'Body cannot be blank');

const REPOSITORY_PREFIX = /^\/(repos\/[^/]+\/[^/]+|repositories\/\d+)/;

/** One API request. Its getters look up what the path names, and refuse as GitHub does. */
export class Call {
  readonly world: World;
  readonly incoming: Incoming;
  readonly params: Record<string, string>;
  readonly query: Record<string, string | undefined>;

  constructor(world: World, incoming: Incoming, params: Record<string, string>) {
    this.world = world;
    this.incoming = incoming;
    this.params = params;
    this.query = Object.fromEntries(incoming.url.searchParams);
  }

  get actor(): Account {
    return this.incoming.viewer ?? refuse(401, 'Requires authentication');
  }

  get repository(): Repository {
    const repository = this.evenIfArchived;
    if (this.incoming.method !== 'GET' && repository.settings.archived) refuse(403, ARCHIVED);
    return repository;
  }

  /** The repository, for the few writes that an archived one takes. */
  get evenIfArchived(): Repository {
    const { owner, repo, repository_id: id } = this.params;
    const name = `${owner}/${repo}`;
    const repository = found(
      id ? this.world.repositories.find((known) => known.id === Number(id)) : this.world.repository(name),
    );
    if (!repository.isVisibleTo(this.incoming)) refuse(404, 'Not Found');
    if (!id && repository.fullName.toLowerCase() !== name.toLowerCase()) {
      redirect(this.incoming.method === 'GET' ? 301 : 307, this.urlUnder(repository).href);
    }
    if (this.incoming.method !== 'GET' && this.incoming.covers?.(repository) === false) this.forbid();
    return repository;
  }

  /** All that this request's token can read. */
  get visibleRepositories(): Repository[] {
    return this.world.repositories.filter((repository) => repository.isVisibleTo(this.incoming));
  }

  get thread(): Thread {
    const thread = found(this.repository.threads[Number(this.params.issue_number) - 1]);
    if (!isPull(thread)) this.requireIssues();
    if (thread.gone === 'deleted') refuse(410, 'This issue was deleted');
    if (thread.gone) {
      const { repository, number } = thread.gone.transferredTo;
      redirect(301, this.urlUnder(repository).href.replace(/\/issues\/\d+/, `/issues/${number}`));
    }
    return thread;
  }

  get pullThread(): PullThread {
    const thread = found(this.repository.threads[Number(this.params.pull_number) - 1]);
    return isPull(thread) ? thread : refuse(404, 'Not Found');
  }

  /** The item whose id is the path's parameter of that name. */
  find<T extends { id: number }>(items: T[], parameter: string): T {
    return found(items.find(({ id }) => id === Number(this.params[parameter])));
  }

  commit(ref: string, status = 422): string {
    return this.repository.resolve(ref) ?? refuse(status, `No commit found for SHA: ${ref}`);
  }

  /** This request's URL in the `/repositories/{id}` form that redirects and page links use. */
  urlUnder({ id }: Repository): URL {
    const { pathname, search } = this.incoming.url;
    return new URL(pathname.replace(REPOSITORY_PREFIX, `/repositories/${id}`) + search, this.world.url);
  }

  /** Refuses anyone who has less than that permission and is not the given author. */
  require(permission: Permission, author?: Account) {
    if (this.actor !== author && !this.evenIfArchived.allows(this.actor, permission)) this.forbid();
  }

  forbid(): never {
    const token = this.incoming.proof === 'installation' ? 'integration' : 'personal access token';
    refuse(403, `Resource not accessible by ${token}`);
  }

  requireIssues() {
    if (!this.repository.settings.has_issues) refuse(410, 'Issues are disabled for this repo');
  }

  requireUnlocked(thread: Thread) {
    if (thread.lock && !this.repository.allows(this.actor, 'write')) refuse(403, LOCKED);
  }

  input<T>(resource: string, schema: z.ZodType<T>): T {
    let json: unknown;
    try {
      json = JSON.parse(this.incoming.body || '{}');
    } catch {
      refuse(400, 'Problems parsing JSON');
    }
    const { data, error } = schema.safeParse(json);
    if (!error) return data;
    const [{ path, message, code }] = error.issues;
    invalid(resource, { field: path.join('.'), code: code === 'custom' ? code : 'invalid', message });
  }
}

export const ARCHIVED = 'Repository was archived so is read-only.';
export const LOCKED = 'Unable to create comment because issue is locked.';
