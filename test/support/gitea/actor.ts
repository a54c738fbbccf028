import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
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

  /** Commits on a branch, or on the default branch if there is none of that name, and gives the commit. */
  async push(
    branch: string,
    files: Record<string, string>,
    { ref = `refs/heads/${branch}`, repository = this.#gitea.repository } = {},
  ) {
    const { url, tokens, dir } = this.#gitea;
    const cwd = await mkdtemp(path.join(dir, 'clone-'));
    const env = { PATH: process.env.PATH, HOME: cwd };
    const as = ['-c', `user.name=${this.#login}`, '-c', `user.email=${this.#login}@example.test`];
    const git = async (...args: string[]) =>
      (await promisify(execFile)('git', [...as, ...args], { cwd, env })).stdout.trim();
    await git(
      'clone',
      `${url.replace('//', `//${this.#login}:${tokens[this.#login]}@`)}/${repository}.git`,
      '.',
    );
    if (await git('branch', '--remotes', '--list', `origin/${branch}`)) await git('checkout', branch);
    for (const [file, text] of Object.entries(files)) {
      await mkdir(path.dirname(path.join(cwd, file)), { recursive: true });
      await writeFile(path.join(cwd, file), text);
    }
    await git('add', '--all');
    await git('commit', '--message', 'Update the docs');
    await git('push', 'origin', `HEAD:${ref}`);
    const commit = await git('rev-parse', 'HEAD');
    // Gitea takes a push in after it has answered.
    if (ref.startsWith('refs/heads/'))
      await eventually(
        async () =>
          (await this.rest('GET', `/repos/${repository}/branches/${encodeURIComponent(branch)}`)).commit
            .id === commit,
      );
    return commit;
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
