import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { eventually } from '../eventually.ts';
import type { Gitea } from './index.ts';

const verdicts = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'REQUEST_CHANGES', COMMENT: 'COMMENT' };

/** One person playing their part, through Gitea's API and git. The calls are named as the GitHub stand-in's are. */
export class Actor {
  readonly #gitea: Gitea;
  readonly #login: string;

  constructor(gitea: Gitea, login: string) {
    this.#gitea = gitea;
    this.#login = login;
  }

  /** A path without a leading slash is inside the repository. Throws unless the call succeeds. */
  async rest(method: string, route: string, input?: unknown) {
    const { url, repository, tokens } = this.#gitea;
    const address = route.startsWith('/') ? route : `/repos/${repository}/${route}`.replace(/\/$/, '');
    const response = await fetch(`${url}/api/v1${address}`, {
      method,
      headers: { authorization: `token ${tokens[this.#login]}`, 'content-type': 'application/json' },
      body: input === undefined ? undefined : JSON.stringify(input),
    });
    const text = await response.text();
    assert.ok(response.ok, `${this.#login}: ${method} ${route} gave ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  openIssue(body: string, { title = 'A request' } = {}) {
    return this.rest('POST', 'issues', { title, body });
  }

  comment({ number }, body: string) {
    return this.rest('POST', `issues/${number}/comments`, { body });
  }

  edit({ number, id }, body: string) {
    return this.rest('PATCH', number ? `issues/${number}` : `issues/comments/${id}`, { body });
  }

  close({ number }) {
    return this.rest('PATCH', `issues/${number}`, { state: 'closed' });
  }

  label({ number }, name: string) {
    return this.rest('POST', `issues/${number}/labels`, { labels: [name] });
  }

  assign({ number }, login: string) {
    return this.rest('PATCH', `issues/${number}`, { assignees: [login] });
  }

  reopen({ number }) {
    return this.rest('PATCH', `issues/${number}`, { state: 'open' });
  }

  retarget({ number }, base: string) {
    return this.rest('PATCH', `pulls/${number}`, { base });
  }

  createBranch(branch: string) {
    return this.rest('POST', 'branches', { new_branch_name: branch });
  }

  renameBranch(branch: string, name: string) {
    return this.rest('PATCH', `branches/${branch}`, { name });
  }

  /**
   * Commits on a branch, or on the default branch if there is none of that name, and gives the commit.
   * Null deletes a file. With `from`, a branch or a commit, that is the parent and the push is forced.
   */
  async push(
    branch: string,
    files: Record<string, string | null>,
    { ref = `refs/heads/${branch}`, repository = this.#gitea.repository, from = '' } = {},
  ) {
    const { cwd, git } = await this.#clone(repository);
    const exists = (name: string) => git('branch', '--remotes', '--list', `origin/${name}`);
    if (from || (await exists(branch))) await git('checkout', from || branch);
    for (const [file, text] of Object.entries(files)) {
      await mkdir(path.dirname(path.join(cwd, file)), { recursive: true });
      await (text === null ? rm(path.join(cwd, file)) : writeFile(path.join(cwd, file), text));
    }
    await git('add', '--all');
    await git('commit', '--message', 'Update the docs');
    await git('push', 'origin', `${from ? '+' : ''}HEAD:${ref}`);
    const commit = await git('rev-parse', 'HEAD');
    if (ref.startsWith('refs/heads/')) await this.#takenIn(repository, branch, commit);
    return commit;
  }

  /** Moves a branch to a commit that some branch has. */
  async forcePush(branch: string, commit: string) {
    const { git } = await this.#clone(this.#gitea.repository);
    await git('push', 'origin', `+${commit}:refs/heads/${branch}`);
    await this.#takenIn(this.#gitea.repository, branch, commit);
  }

  async copyBranch(branch: string, toRepository: string) {
    const { git } = await this.#clone(this.#gitea.repository);
    const commit = await git('rev-parse', `origin/${branch}`);
    await git('push', this.#remote(toRepository), `${commit}:refs/heads/${branch}`);
    await this.#takenIn(toRepository, branch, commit);
  }

  #remote(repository: string) {
    const { url, tokens } = this.#gitea;
    return `${url.replace('//', `//${this.#login}:${tokens[this.#login]}@`)}/${repository}.git`;
  }

  async #clone(repository: string) {
    const cwd = await mkdtemp(path.join(this.#gitea.dir, 'clone-'));
    const env = { PATH: process.env.PATH, HOME: cwd };
    const as = ['-c', `user.name=${this.#login}`, '-c', `user.email=${this.#login}@example.test`];
    const git = async (...args: string[]) =>
      (await promisify(execFile)('git', [...as, ...args], { cwd, env })).stdout.trim();
    await git('clone', this.#remote(repository), '.');
    return { cwd, git };
  }

  /** Gitea takes a push in after it has answered. */
  async #takenIn(repository: string, branch: string, commit: string) {
    const route = `/repos/${repository}/branches/${encodeURIComponent(branch)}`;
    await eventually(async () => (await this.rest('GET', route)).commit.id === commit);
  }

  async openPull({ branch, files, fork = false, title = 'A change' }) {
    const repository = fork ? (await this.rest('POST', 'forks', {})).full_name : undefined;
    if (files) await this.push(branch, files, { repository });
    return this.rest('POST', 'pulls', {
      title,
      head: fork ? `${this.#login}:${branch}` : branch,
      base: 'main',
    });
  }

  async review({ number }, { verdict, text, comments = [] }) {
    return this.rest('POST', `pulls/${number}/reviews`, {
      event: verdicts[verdict],
      // Without it, Gitea takes the head that it last took in, which lags behind a push.
      commit_id: (await this.rest('GET', `pulls/${number}`)).head.sha,
      body: text,
      comments: comments.map(({ path, line, text }) => ({ path, new_position: line, body: text })),
    });
  }

  dismissReview({ id, pull_request_url }) {
    return this.rest('POST', `pulls/${pull_request_url.split('/').at(-1)}/reviews/${id}/dismissals`, {
      message: 'Out of date',
    });
  }

  /** Gitea refuses for as long as it checks the pull request. */
  merge({ number }) {
    return eventually(() => this.rest('POST', `pulls/${number}/merge`, { Do: 'merge' }).then(() => true));
  }
}
