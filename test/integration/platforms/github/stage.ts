import assert from 'node:assert/strict';
import { connectGitHubAccount } from '../../../../src/platforms/github/index.ts';
import { openFirst } from '../../../support/first-repository.ts';
import { startGitHub } from '../../../support/github/index.ts';

export const permit = async () => new AbortController().signal;
export const idOf = (thread) => `github:${thread.number}`;
export const failsAs = (kind) => (error) => {
  assert.equal(error.fault?.kind, kind, error.stack);
  return true;
};

/** Polls as the service does, and stores each batch. */
export class Reader {
  cursor;
  watched = [];
  watchDefaultBranch = false;
  triggers = new Map();
  threads = new Map();
  skipped = [];
  /** The hints for the next poll. */
  hints = [];

  constructor(source) {
    this.source = source;
  }

  watch(...threads) {
    this.watched.push(...threads.map(({ number }) => `${this.source.name}:${number}`));
  }

  /** A poll whose batch is not stored. */
  peek(hints = []) {
    return this.source.poll({
      cursor: this.cursor,
      watched: this.watched,
      watchDefaultBranch: this.watchDefaultBranch,
      hints,
      isRecorded: async (id) => this.triggers.has(id),
      recordedMessage: async (id) => this.triggers.get(id),
      knownThread: async (id) => this.threads.get(id),
      signal: new AbortController().signal,
    });
  }

  /** The new triggers of this many polls, each followed at once by others while more is waiting. */
  async poll(times = 1) {
    const before = this.triggers.size;
    for (let left = times; left > 0;) {
      const batch = await this.peek(this.hints.splice(0));
      this.cursor = batch.cursor;
      this.skipped.push(...batch.skipped);
      for (const thread of batch.threads) this.threads.set(thread.id, thread);
      for (const trigger of batch.triggers) {
        assert.ok(this.threads.has(trigger.thread), `The thread of ${trigger.id} is unknown`);
        if (!this.triggers.has(trigger.id)) this.triggers.set(trigger.id, trigger);
      }
      if (!batch.more) left--;
    }
    return [...this.triggers.values()].slice(before);
  }

  /** The single trigger of this many polls. */
  async one(times = 1) {
    const triggers = await this.poll(times);
    assert.equal(triggers.length, 1, JSON.stringify(triggers, null, 1));
    return triggers[0];
  }

  async nothing(times = 2) {
    assert.deepEqual(await this.poll(times), []);
  }

  /** As if the first start had been this many seconds earlier. */
  startEarlier(seconds) {
    const earlier = (key, value) => (key === 'start' || key === 'since' ? value - seconds : value);
    this.cursor = JSON.stringify(JSON.parse(this.cursor, earlier));
  }
}

/** Connects to the stand-in as Steward, with no pacing and no waits. */
export async function connectTo(github, { repository = 'acme/docs', ...options } = {}) {
  return openFirst(await accountOn(github, { repositories: [repository], ...options }));
}

export function accountOn(github, options) {
  return connectGitHubAccount({
    apiUrl: github.url,
    token: 'token-steward-bot',
    label: 'steward',
    pollInterval: 10_000,
    writeInterval: 0,
    settleTime: 0,
    requestTimeout: 20_000,
    ciSettle: 0,
    ...options,
  });
}

/** Gives each test of a suite its own stand-in, and a source that has made its first poll. */
export function useStage(assign) {
  let github;
  beforeEach(async () => {
    github = await startGitHub();
    const connect = (options = {}) => connectTo(github, options);
    const source = await connect();
    const reader = new Reader(source);
    await reader.poll();
    assign({ github, connect, source, reader, owner: github.as('owner'), writer: github.as('writer') });
  });
  afterEach(() => github.close());
}

export function openPull(actor, branch = 'change') {
  return actor.openPull({ branch, files: { 'docs/install.md': 'one\ntwo\nthree\nfour\nfive\n' } });
}

export const inline = (line, text = `About line ${line}`) => ({ path: 'docs/install.md', line, text });
