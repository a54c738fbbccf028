// These lists are made up, and nothing here sends a signal.
import assert from 'node:assert/strict';
import { membersAmong, parseStat } from '../../../../src/runner/sandbox/process-tree.ts';

const made = (pid: number, parent: number, session: number, marked = false) => ({
  pid,
  parent,
  session,
  marked,
});

const init = made(1, 0, 0);
const shell = made(10, 1, 10);
const service = made(11, 10, 10);
const root = made(20, 11, 20, true);

const pids = (live, sessions: number[] = []) =>
  membersAmong([init, shell, service, ...live], sessions).pids.toSorted();

describe('the members of a process tree', () => {
  it('are those with its mark, their descendants, and the sessions that any of them opened', () => {
    const orphan = made(21, 1, 20);
    const daemon = made(22, 21, 22);
    const orphanOfDaemon = made(23, 1, 22);
    const sibling = made(30, 11, 30);
    assert.deepEqual(pids([orphanOfDaemon, daemon, orphan, root, sibling]), [20, 21, 22, 23]);
  });

  it("leave out the rest of another's session that holds a marked process", () => {
    assert.deepEqual(pids([made(12, 10, 10, true), made(13, 12, 10)]), [12, 13]);
    assert.deepEqual(pids([made(2, 1, 0), made(30, 1, 0, true)]), [30]);
  });

  it('are found by the sessions of an earlier look, once all that had the mark have gone', () => {
    const { sessions } = membersAmong([root, made(21, 20, 21)], []);
    assert.deepEqual(pids([made(22, 1, 21)], [...sessions]), [22]);
  });

  it('are read past a name that looks like fields, and not from a process that has ended', () => {
    assert.deepEqual(parseStat('20 (a) S 1 10 10) S 11 20 20 0 -1'), {
      parent: 11,
      session: 20,
      terminal: 0,
    });
    assert.equal(parseStat('20 (git) Z 11 20 20 0'), undefined);
    assert.equal(parseStat(''), undefined);
  });
});
