import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { eventually } from '../eventually.ts';
import { Git } from '../github/state/git.ts';
import type { Gitea } from './index.ts';

/** Gitea's numbers for a plain comment, an inline one and a review's own words. */
const POST_TYPES = '0, 21, 22';
const CHECKING = 1;

const THREADS = `select issue.id, issue."index" as number, content as body, is_closed as isClosed, has_merged as isMerged,
    head_branch as branch, base_branch as base, status
  from issue left join pull_request on issue_id = issue.id where repo_id = ?`;

const POSTS = `select comment.id, content from comment join user on user.id = poster_id
  where issue_id = ? and comment.type in (${POST_TYPES}) and lower_name = 'steward-bot' and content != ''`;

interface ThreadRow {
  id: number;
  number: number;
  body: string;
  isClosed: number;
  isMerged: number | null;
  branch: string | null;
  base: string | null;
  status: number | null;
}

/**
 * One repository on a real Gitea, with the calls of the GitHub stand-in's handle. It reads Gitea's own database and git
 * directory, and never writes there: a campaign looks thousands of times, which through the API would take most of its time.
 */
export class GiteaView {
  /** It has the repository's commits, and none of its branches. */
  readonly git: Git;
  readonly #gitea: Gitea;
  readonly #db: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #id: number;
  readonly #directory: string;
  readonly #threads = new Map<number, ReturnType<GiteaView['viewOf']>>();

  constructor(gitea: Gitea) {
    const [owner, name] = gitea.repository.split('/');
    this.#gitea = gitea;
    this.#db = new Database(path.join(gitea.dir, 'gitea.db'), { readonly: true });
    this.#id = this.#value('select id from repository where owner_name = ? and name = ?', owner, name);
    this.#directory = path.join(gitea.dir, 'data/gitea-repositories', owner, `${name}.git`);
    this.git = new Git(path.join(gitea.dir, `view-${this.#id}.git`));
    writeFileSync(path.join(this.git.directory, 'objects/info/alternates'), `${this.#directory}/objects\n`);
  }

  close() {
    this.#db.close();
  }

  get repository() {
    return this.#gitea.repository;
  }

  get defaultBranch(): string {
    return this.#value('select default_branch from repository where id = ?', this.#id);
  }

  as(login: string) {
    return this.#gitea.as(login);
  }

  /** A job of a workflow is a commit status, named as Gitea's Actions name it. */
  async ci(commit: string, job: string, result: string, { workflow = job } = {}) {
    await this.#gitea.ci(commit, `${workflow} / ${job}`, result);
  }

  branches() {
    const heads = path.join(this.#directory, 'refs/heads');
    return readdirSync(heads, { recursive: true, encoding: 'utf8' })
      .filter(
        (name) =>
          !name.endsWith('.lock') && statSync(path.join(heads, name), { throwIfNoEntry: false })?.isFile(),
      )
      .sort();
  }

  head(branch: string) {
    return this.#ref(`heads/${branch}`);
  }

  file(ref: string, file: string) {
    return this.git.read(this.head(ref) ?? ref, file)?.toString();
  }

  issues() {
    return this.#views((row) => row.branch === null);
  }

  pulls() {
    return this.#views((row) => row.branch !== null);
  }

  /** Gitea keeps no deleted comment. One that has been seen here stays among its thread's replies, as does each wording. */
  notice() {
    for (const thread of this.#views(() => true)) thread.replies();
  }

  /** Waits until Gitea has taken in every push, and checked every open pull request. */
  async settled() {
    const isTakenIn = (branch: string) =>
      this.head(branch) ===
      this.#value('select commit_id from branch where repo_id = ? and name = ?', this.#id, branch);
    const isChecked = ({ isClosed, branch, number, status }: ThreadRow) =>
      isClosed || !branch || (status !== CHECKING && this.head(branch) === this.#ref(`pull/${number}/head`));
    await eventually(() => this.branches().every(isTakenIn) && this.#rows().every(isChecked), {
      what: `Gitea to catch up on ${this.repository}`,
    });
  }

  /** A live view of a thread. */
  viewOf({ id, number, branch }: ThreadRow) {
    const row = () => this.#statement(`${THREADS} and issue.id = ?`).get(this.#id, id) as ThreadRow;
    const wordings = new Map<number, string[]>();
    return {
      number,
      branch,
      url: `${this.#gitea.publicUrl}/${this.repository}/${branch ? 'pulls' : 'issues'}/${number}`,
      get body() {
        return row().body;
      },
      get base() {
        return row().base;
      },
      state() {
        const { isMerged, isClosed } = row();
        return isMerged ? 'merged' : isClosed ? 'closed' : 'open';
      },
      // The pull request's own ref lags behind a push.
      head: () => (row().isClosed ? undefined : this.head(branch)) ?? this.#ref(`pull/${number}/head`),
      replies: () => {
        for (const post of this.#statement(POSTS).all(id) as { id: number; content: string }[]) {
          const earlier = wordings.get(post.id) ?? [];
          if (earlier.at(-1) !== post.content) wordings.set(post.id, [...earlier, post.content]);
        }
        return [...wordings]
          .sort(([one], [other]) => one - other)
          .map(([post, texts]) => ({ id: post, text: texts.at(-1), wordings: texts }));
      },
    };
  }

  #views(fits: (row: ThreadRow) => boolean) {
    return this.#rows()
      .filter(fits)
      .map((row) => this.#threads.get(row.id) ?? this.#threads.set(row.id, this.viewOf(row)).get(row.id));
  }

  #rows() {
    return this.#statement(`${THREADS} order by number`).all(this.#id) as ThreadRow[];
  }

  #statement(query: string) {
    return this.#statements.get(query) ?? this.#statements.set(query, this.#db.prepare(query)).get(query);
  }

  #value<Value>(query: string, ...values: unknown[]) {
    return this.#db.prepare(query).pluck().get(values) as Value;
  }

  /** Nothing packs the refs of so young a repository. */
  #ref(name: string) {
    const file = path.join(this.#directory, 'refs', name);
    return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
  }
}
