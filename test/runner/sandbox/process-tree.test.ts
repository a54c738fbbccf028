// These lists are made up, and nothing here sends a signal.
import assert from 'node:assert/strict';
import { liveProcess, membersAmong, TREE_VARIABLE } from '../../../src/runner/sandbox/process-tree.ts';

const made = (pid: number, parent: number, session: number, mark?: string) => ({
  pid,
  parent,
  session,
  environment: mark ? ['LANG=C', `${TREE_VARIABLE}=${mark}`] : ['LANG=C'],
});

const init = made(1, 0, 0);
const shell = made(10, 1, 10);
const service = made(11, 10, 10);
const root = made(20, 11, 20, 'ours/a');

const pids = (live, mark = 'ours/a', sessions: number[] = []) =>
  membersAmong([init, shell, service, ...live], mark, sessions).pids.toSorted();

describe('the members of a process tree', () => {
  it('are those with its mark, those in their sessions, and the descendants of both', () => {
    const orphan = made(21, 1, 20);
    const daemon = made(22, 21, 22);
    const orphanOfDaemon = made(23, 1, 22);
    assert.deepEqual(pids([orphanOfDaemon, daemon, orphan, root]), [20, 21, 22, 23]);
  });

  it("leave out a sibling tree, which the service's own mark covers, and another service's", () => {
    const live = [root, made(30, 11, 30, 'ours/b'), made(40, 1, 40, 'theirs/a')];
    assert.deepEqual(pids(live), [20]);
    assert.deepEqual(pids(live, 'ours'), [20, 30]);
  });

  it('leave out a process that only quotes the mark', () => {
    assert.deepEqual(pids([{ ...made(30, 1, 30), environment: [`NOTE=${TREE_VARIABLE}=ours/a`] }]), []);
  });

  it('are found by the sessions of an earlier look, once all that had the mark have gone', () => {
    const { sessions } = membersAmong([root, made(21, 20, 21)], 'ours/a', []);
    assert.deepEqual(pids([made(22, 1, 21)], 'ours/a', [...sessions]), [22]);
  });

  it('never include session 0, however it is reached', () => {
    const bystander = made(2, 1, 0);
    assert.deepEqual(pids([bystander, made(30, 1, 0, 'ours/a')]), []);
    assert.deepEqual(pids([bystander, root, made(30, 20, 0)]), [20]);
    assert.deepEqual(pids([bystander], 'ours/a', [0]), []);
  });

  it("never include the parent's session, whenever a new root starts during the look", () => {
    const forked = { environ: 'LANG=C\0', stat: '20 (node) R 11 10 10 0' };
    const started = { environ: `${TREE_VARIABLE}=ours/a\0`, stat: '20 (bwrap) S 11 20 20 0' };
    const seen = [0, 1, 2].map((readsBeforeStart) => {
      let reads = 0;
      return pids([liveProcess(20, (file) => (reads++ < readsBeforeStart ? forked : started)[file])]);
    });
    assert.deepEqual(seen, [[20], [], []]);
  });

  it('are read past a name that looks like fields, and not from a process that has ended', () => {
    const withStat = (stat: string) => liveProcess(20, (file) => (file === 'stat' ? stat : 'LANG=C'));
    assert.deepEqual(withStat('20 (a) S 1 10 10) S 11 20 20 0'), made(20, 11, 20));
    assert.equal(withStat('20 (git) Z 11 20 20 0'), undefined);
    assert.equal(withStat(''), undefined);
  });
});
