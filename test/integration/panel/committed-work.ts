import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { mirrorPath } from '../../../src/config/state-paths.ts';

/** A working tree on a filled ledger's mirror, in which a test plays both Steward and people. */
export class CommittedWork {
  constructor(filled) {
    this.filled = filled;
    this.tree = path.join(filled.directory, 'work');
    this.mirror = mirrorPath(filled.settings.stateDir, 'github');
    mkdirSync(this.tree);
    mkdirSync(path.join(this.mirror, 'transit'), { recursive: true });
    this.git('person', 'init', '--quiet', '--initial-branch=main');
  }

  git(who, ...args) {
    const env = { PATH: process.env.PATH, GIT_DIR: this.mirror, GIT_WORK_TREE: this.tree };
    const identity = ['-c', `user.name=${who}`, '-c', `user.email=${who}@example.com`];
    return execFileSync('git', [...identity, ...args], { cwd: this.tree, env, stdio: 'pipe' })
      .toString()
      .trim();
  }

  /** Null removes a file. */
  commit(who, files) {
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(this.tree, name);
      mkdirSync(path.dirname(file), { recursive: true });
      if (content === null) rmSync(file);
      else writeFileSync(file, content);
    }
    this.git(who, 'add', '--all');
    this.git(who, 'commit', '--quiet', '--message=Change');
    return this.git(who, 'rev-parse', 'HEAD');
  }

  /** As a fetch does. */
  fetchMain() {
    this.git('person', 'update-ref', 'refs/origin/main', 'main');
  }

  /** The ticket reports the commit, and inspection gives the verdict. */
  handIn(id, commit, verdict = { kind: 'clear', check: true }) {
    return this.filled.work(id, { state: 'ready', commit }, { kind: 'inspected', verdict });
  }
}
