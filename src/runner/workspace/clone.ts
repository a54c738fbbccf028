import type { Readable } from 'node:stream';
import type { Commits, Sealed } from '../control-api.ts';
import type { ConfinedGit } from './confined-git.ts';

const ORIGIN = 'refs/remotes/origin';

export type Send = (commit: string, bundle: Readable | undefined) => Promise<Sealed>;

/** A clone with no remote to talk to: commits come and go as bundles. */
export class Clone {
  readonly #git: ConfinedGit;

  constructor(git: ConfinedGit) {
    this.#git = git;
  }

  async create(commits: Commits): Promise<void> {
    await this.#git.run('init', '--quiet', '--template=');
    await this.receive(commits);
    await this.switchTo(commits.line.branch, commits.start);
  }

  async createDetached(commit: string, bundle: Readable): Promise<void> {
    await this.#git.run('init', '--quiet', '--template=');
    await this.#unbundle(bundle);
    await this.#git.run('checkout', '--quiet', '--detach', commit, '--');
  }

  /** The commits that came from the remote. */
  async have(): Promise<string[]> {
    return [...(await this.#originRefs()).values()];
  }

  /** Makes `origin/*` what the remote has now. */
  async receive({ line, branches, committer, bundle }: Commits): Promise<void> {
    if (bundle) await this.#unbundle(bundle);
    const wanted = new Map(Object.entries(branches).map(([name, commit]) => [`${ORIGIN}/${name}`, commit]));
    if (line.fork) wanted.set(`${ORIGIN}/pull/${line.fork.number}/head`, line.fork.head);
    const present = await this.#originRefs();
    for (const ref of present.keys()) {
      if (!wanted.has(ref)) await this.#git.run('update-ref', '--no-deref', '-d', ref);
    }
    for (const [ref, commit] of wanted) {
      if (present.get(ref) !== commit) await this.#git.run('update-ref', '--no-deref', ref, commit);
    }
    await this.#git.run('config', '--replace-all', 'user.name', committer.name);
    await this.#git.run('config', '--replace-all', 'user.email', committer.email);
  }

  /** Checks out the branch, which starts at `start` if the clone lacks it. Discards uncommitted work. */
  async switchTo(branch: string, start: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    if (!(await this.#git.ask('show-ref', '--verify', ref))) await this.#git.run('update-ref', ref, start);
    await this.#git.run('symbolic-ref', 'HEAD', ref);
    await this.#git.run('reset', '--quiet', '--hard');
  }

  /** Moves uncommitted work to the stash, from the middle of a merge or rebase too. */
  async stash(label: string): Promise<void> {
    await this.#git.ask('rebase', '--quit');
    // Git will not stash a conflict until it is staged.
    await this.#git.ask('add', '--all', '--ignore-errors');
    await this.#git.run('stash', 'push', '--quiet', `--message=${label}`);
  }

  /** Only when the branch is checked out, clean and simply behind. Anything else is the worker's to merge. */
  async fastForward(branch: string, commit: string): Promise<void> {
    if ((await this.#git.ask('symbolic-ref', 'HEAD')) !== `refs/heads/${branch}`) return;
    if ((await this.uncommitted()).length === 0) await this.#git.ask('merge', '--quiet', '--ff-only', commit);
  }

  /** A git that was killed leaves its locks behind. */
  async clearLocks(): Promise<void> {
    await this.#git.shell("find .git -type f -name '*.lock' -delete");
  }

  async uncommitted(): Promise<string[]> {
    const status = await this.#git.run('status', '--porcelain', '-z', '--no-renames', '-unormal');
    return status
      .split('\0')
      .filter(Boolean)
      .map((entry) => entry.slice('XY '.length));
  }

  async handIn(send: Send): Promise<string> {
    const head = await this.#git.run('rev-parse', '--verify', 'HEAD^{commit}');
    const unpublished = ['HEAD', '--not', '--remotes=origin'];
    const sealed = (await this.#git.run('rev-list', '-1', ...unpublished, '--'))
      ? await this.#git.stream(['bundle', 'create', '-', ...unpublished, '--'], (bundle) =>
          send(head, bundle),
        )
      : await send(head, undefined);
    try {
      if (sealed.bundle) await this.#unbundle(sealed.bundle);
    } finally {
      sealed.bundle?.destroy();
    }
    // Sealing keeps the tree, so the index and the files are right as they are.
    if (sealed.commit !== head)
      await this.#git.run('update-ref', '-m', 'sealed', 'HEAD', sealed.commit, head);
    return sealed.commit;
  }

  async #originRefs(): Promise<Map<string, string>> {
    const listing = await this.#git.run('for-each-ref', '--format=%(refname) %(objectname)', ORIGIN);
    return new Map([...listing.matchAll(/^([^ ]+) (\w+)$/gm)].map(([, ref = '', id = '']) => [ref, id]));
  }

  async #unbundle(bundle: Readable): Promise<void> {
    // Git wants a path, and /dev/stdin opens for a pipe but not for the socket that Node gives.
    await this.#git.shell('cat | git bundle unbundle /dev/stdin', bundle);
  }
}
