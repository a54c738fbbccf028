import assert from 'node:assert/strict';
import { connectGiteaAccount } from '../../../../src/platforms/gitea/index.ts';
import { type Gitea, startGitea } from '../../../support/gitea/index.ts';
import { accept } from '../../../support/parts.ts';
import type { Tree } from '../../../support/steward.ts';
import { InProcessStage } from './stage.ts';

/** The in-process stage on a real Gitea. Threads and replies are Gitea's own JSON, and a reply has its `text` too. */
export class GiteaStage extends InProcessStage {
  gitea!: Gitea;
  readonly #expected = new Set<string>();

  override async expectReply(thread, pattern: RegExp | string) {
    const reply = await this.#next(() => this.gitea.replies(thread), `a reply on #${thread.number}`);
    const fits = typeof pattern === 'string' ? reply.body.includes(pattern) : pattern.test(reply.body);
    assert.ok(fits, `Expected ${pattern}, but Steward said:\n${reply.body}`);
    return { ...reply, text: reply.body };
  }

  override expectPullRequest() {
    return this.#next(async () => this.#own(await this.gitea.get('pulls?state=all')), 'a pull request');
  }

  async assertNothingElse() {
    const comments = this.#own((await this.gitea.get('issues/comments')) ?? []);
    assert.deepEqual(
      comments.filter(({ html_url }) => !this.#expected.has(html_url)).map(({ body }) => body),
      [],
    );
  }

  #own(items) {
    return items.filter(({ user }) => user.login === 'steward-bot');
  }

  async #next(list, what: string) {
    const unexpected = async () => (await list()).find(({ html_url }) => !this.#expected.has(html_url));
    const item = await this.until(unexpected, { what, timeout: 90_000 });
    this.#expected.add(item.html_url);
    return item;
  }
}

/** One Gitea and one Steward for all the stories of a `describe`, so each works on threads of its own. */
export function onGitea(settings: Tree = {}, others: string[] = []) {
  const stage = new GiteaStage();
  before(async function () {
    this.timeout(300_000);
    stage.gitea = await startGitea();
    const { url, tokens } = stage.gitea;
    for (const name of others) await stage.gitea.addRepository(name, { idle: true, withReadme: true });
    const repository = others.length > 0 ? 'acme/*' : stage.gitea.repository;
    const times = { pollInterval: 1, writeInterval: 0, settleTime: 0, requestTimeout: 50_000, ciSettle: 0 };
    const options = {
      url,
      token: tokens['steward-bot'],
      repositories: [repository],
      label: 'steward',
      ...times,
    };
    await stage.openOn(stage.gitea, { ...settings, gitea: { url, repository } }, () =>
      connectGiteaAccount(options),
    );
  });
  afterEach(async function () {
    stage.onEval(accept);
    if (!this.currentTest?.isFailed()) await stage.assertNothingElse();
  });
  after(() => stage.close());
  return stage;
}
