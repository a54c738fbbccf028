import assert from 'node:assert/strict';
import type { Api } from '../http/api.ts';
import { issueUrl, pullUrl } from '../json/issues.ts';
import { encodePath } from '../json/repository.ts';
import type { Verdict } from '../routes/reviews.ts';
import type { Files } from '../state/git.ts';
import { noticePush } from '../state/pulls.ts';
import { isPull, type Account, type Post, type Thread } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';
import type { MergeMethod } from '../state/rules.ts';
import type { Expectations } from './expectations.ts';
import { PostHandle, PullHandle, ThreadHandle, type Handle } from './handles.ts';

export interface PushOptions {
  /** The parent commit; by default the branch's head, or the default branch for a new branch. Giving it forces the push. */
  from?: string;
  message?: string;
  /** Push to this person's fork. */
  fork?: boolean;
}

export interface NewPull extends PushOptions {
  branch: string;
  /** Leave out for a branch that is already pushed. */
  files?: Files;
  title?: string;
  body?: string | null;
  base?: string;
  draft?: boolean;
}

export interface NewReview {
  /** Leave out for a pending review. */
  verdict?: Verdict;
  text?: string;
  /** The commit that the reviewer saw; by default the head. */
  commit?: string;
  comments?: { path: string; line: number; startLine?: number; side?: 'LEFT' | 'RIGHT'; text: string }[];
}

const NO_REVIEW_RULES = {
  dismiss_stale_reviews_on_push: false,
  require_code_owner_review: false,
  require_last_push_approval: false,
  required_approving_review_count: 0,
  required_review_thread_resolution: false,
};

function pathOf(item: Thread | Post) {
  if (!('thread' in item)) return issueUrl(item);
  if (item.kind === 'review') return `${pullUrl(item.thread)}/reviews/${item.id}`;
  return `${item.thread.repository.apiUrl}/${item.kind === 'inline' ? 'pulls' : 'issues'}/comments/${item.id}`;
}

/** One person playing their part. They use the REST API, but past the faults, the quota and the journal. */
export class Actor {
  readonly #api: Api;
  readonly #repository: Repository;
  readonly #account: Account;
  readonly #expectations: Expectations;

  /** What is done to a thread or a post is done in its own repository, and all else in this one. */
  constructor(api: Api, repository: Repository, account: Account, expectations: Expectations) {
    this.#api = api;
    this.#repository = repository;
    this.#account = account;
    this.#expectations = expectations;
  }

  /** Any call, such as `rest('GET', 'issues/1')`. A relative path is below the repository. Throws unless it succeeds. */
  async rest<Json = { id: number; number: number }>(method: string, path: string, input?: unknown) {
    const { apiUrl } = this.#repository;
    const url = path ? new URL(path, `${apiUrl}/`) : new URL(apiUrl);
    const body = JSON.stringify(input ?? {});
    const { status, json } = this.#api.answer({ method, url, viewer: this.#account, body });
    assert.ok(
      status < 300,
      `${this.#account.login}: ${method} ${path} gave ${status} ${JSON.stringify(json)}`,
    );
    return json as Json;
  }

  async #post(thread: ThreadHandle, path: string, input: unknown) {
    const { id } = await this.rest('POST', path, input);
    const post = [...thread.record.posts, ...thread.record.repository.reviews].findLast(
      (one) => one.id === id,
    );
    assert.ok(post);
    return new PostHandle(post);
  }

  async openIssue(body: string | null, { title = 'A request' } = {}) {
    const { number } = await this.rest('POST', 'issues', { title, body });
    return new ThreadHandle(this.#repository.threads[number - 1], this.#expectations);
  }

  comment(thread: ThreadHandle, body: string) {
    return this.#post(thread, `${issueUrl(thread.record)}/comments`, { body });
  }

  async edit({ record }: Handle, body: string) {
    await this.rest('kind' in record && record.kind === 'review' ? 'PUT' : 'PATCH', pathOf(record), { body });
  }

  async retitle({ record }: ThreadHandle, title: string) {
    await this.rest('PATCH', pathOf(record), { title });
  }

  async deleteComment({ record }: PostHandle) {
    await this.rest('DELETE', pathOf(record));
  }

  async close({ record }: ThreadHandle) {
    await this.rest('PATCH', pathOf(record), { state: 'closed' });
  }

  async reopen({ record }: ThreadHandle) {
    await this.rest('PATCH', pathOf(record), { state: 'open' });
  }

  async lock({ record }: ThreadHandle) {
    await this.rest('PUT', `${pathOf(record)}/lock`);
  }

  async label({ record }: ThreadHandle, name: string) {
    await this.rest('POST', `${pathOf(record)}/labels`, { labels: [name] });
  }

  async assign({ record }: ThreadHandle, login: string) {
    await this.rest('POST', `${pathOf(record)}/assignees`, { assignees: [login] });
  }

  /** Gives the merge commit. */
  async merge(pull: PullHandle, { method = 'merge' } = {}) {
    const input = { merge_method: method };
    return (await this.rest<{ sha: string }>('PUT', `${pullUrl(pull.record)}/merge`, input)).sha;
  }

  async push(branch: string, files: Files, { from, message = 'Update the docs', fork }: PushOptions = {}) {
    const { login } = this.#account;
    const repository = fork ? this.#api.world.fork(this.#repository, this.#account) : this.#repository;
    assert.ok(repository.allows(this.#account, 'write'), `${login} may not push here; pass { fork: true }`);
    // Asks git, since a push over HTTP may have landed and not been noticed yet.
    const start = from ?? repository.git.resolve(`refs/heads/${branch}`) ?? repository.defaultBranch;
    const parent = repository.resolve(start);
    assert.ok(parent ?? repository.isEmpty, `There is no ${start} to start ${branch} from`);
    const sha = repository.git.commit(branch, files, { login, message, parent });
    noticePush(repository, this.#account);
    return sha;
  }

  /** Moves a branch to a commit that exists, such as an earlier one. To put a new commit there, `push` with `from`. */
  async forcePush(branch: string, sha: string) {
    await this.rest('PATCH', `git/refs/heads/${encodePath(branch)}`, { sha, force: true });
  }

  async createBranch(branch: string, from = this.#repository.defaultBranch) {
    await this.rest('POST', 'git/refs', { ref: `refs/heads/${branch}`, sha: this.#repository.resolve(from) });
  }

  /** Open pull requests into it are retargeted, and those from it are closed. */
  async renameBranch(branch: string, name: string) {
    await this.rest('POST', `branches/${encodePath(branch)}/rename`, { new_name: name });
  }

  /** Such as `{ default_branch: 'next' }` or `{ allow_merge_commit: false }`. */
  async changeSettings(settings: Partial<Repository['settings'] & { default_branch: string }>) {
    await this.rest('PATCH', '', settings);
  }

  /** A ruleset on the default branch. */
  async addRules({ linear, queue, methods }: { linear?: boolean; queue?: boolean; methods?: MergeMethod[] }) {
    const rules = [
      linear && { type: 'required_linear_history' },
      queue && { type: 'merge_queue' },
      methods && { type: 'pull_request', parameters: { ...NO_REVIEW_RULES, allowed_merge_methods: methods } },
    ].filter(Boolean);
    const conditions = { ref_name: { include: ['~DEFAULT_BRANCH'] } };
    await this.rest('POST', 'rulesets', { name: 'Merging', enforcement: 'active', conditions, rules });
  }

  async retarget(pull: PullHandle, base: string) {
    await this.rest('PATCH', pullUrl(pull.record), { base });
  }

  async deleteBranch(branch: string) {
    await this.rest('DELETE', `git/refs/heads/${encodePath(branch)}`);
  }

  async openPull({
    branch,
    files,
    title = 'A change',
    body,
    base = this.#repository.defaultBranch,
    draft,
    ...push
  }: NewPull) {
    if (files) await this.push(branch, files, push);
    const head = push.fork ? `${this.#account.login}:${branch}` : branch;
    const { number } = await this.rest('POST', 'pulls', { title, body, head, base, draft });
    const thread = this.#repository.threads[number - 1];
    assert.ok(isPull(thread));
    return new PullHandle(thread, this.#expectations);
  }

  review(pull: PullHandle, { verdict, text, commit, comments = [] }: NewReview) {
    return this.#post(pull, `${pullUrl(pull.record)}/reviews`, {
      event: verdict,
      body: text,
      commit_id: commit,
      comments: comments.map(({ startLine, text: body, ...place }) => ({
        ...place,
        start_line: startLine,
        body,
      })),
    });
  }

  async submitReview({ record }: PostHandle, verdict: Verdict) {
    await this.rest('POST', `${pathOf(record)}/events`, { event: verdict });
  }

  async dismissReview({ record }: PostHandle, message = 'Out of date') {
    await this.rest('PUT', `${pathOf(record)}/dismissals`, { message });
  }

  replyInline(pull: PullHandle, commentId: number, body: string) {
    return this.#post(pull, `${pullUrl(pull.record)}/comments/${commentId}/replies`, { body });
  }
}
