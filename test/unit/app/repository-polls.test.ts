import assert from 'node:assert/strict';
import { once } from 'node:events';
import { RepositoryPolls } from '../../../src/app/triage/repository-polls.ts';
import { eventually } from '../../support/eventually.ts';

describe("an account's polls of its repositories", () => {
  it('reach a repository that is well, however many hang before it', async () => {
    const polls = new RepositoryPolls(10_000, 1);
    const jobs = new Map(
      Array.from({ length: 20 }, (_, number) => [`github:${number}`, (signal) => once(signal, 'abort')]),
    );
    let isRead = false;
    jobs.set('github:well', async () => (isRead = true));
    try {
      await polls.run(jobs, { waitsForAll: false, signal: new AbortController().signal });
      await eventually(() => isRead);
      assert.ok(polls.isRunning('github:0'));
    } finally {
      await polls.close();
    }
  });
});
