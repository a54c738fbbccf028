import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { GitHub } from '../support/github/index.ts';
import { deliver } from '../support/parts.ts';
import { freePort } from '../support/ports.ts';
import { bestSandbox } from '../support/sandbox.ts';
import { staged } from '../support/stage.ts';

describe('a GitHub App with a webhook alone, and the poll at an hour', () => {
  let app: ReturnType<GitHub['installApp']>;
  let keyFile: string;
  const stage = staged({
    settings: { github: { pollInterval: '1h', ciSettle: '100ms' }, policy: { merge: { auto: true } } },
    async prepare({ github, steward, agent }) {
      const [port, secret] = [await freePort(), 'the-webhook-secret'];
      github.addWebhook(`http://127.0.0.1:${port}/github`, secret).repeat = true;
      github.addAccount('merger', { permission: 'write' });
      app = github.installApp();
      keyFile = path.join(steward.dir, 'app.pem');
      await writeFile(keyFile, app.privateKey);
      delete steward.env.GITHUB_TOKEN;
      Object.assign(steward.env, {
        ...{ GITHUB_APP_ID: app.id, GITHUB_APP_PRIVATE_KEY_FILE: 'app.pem' },
        ...{ GITHUB_WEBHOOK_SECRET: secret, GITHUB_MERGE_TOKEN: 'token-merger' },
      });
      await steward.configure({
        github: { webhook: { port } },
        agent: { mounts: [...agent.settings.mounts, steward.dir] },
      });
    },
  });

  it('takes a request through red CI to its merge, though every delivery comes twice and its tokens expire', async () => {
    const { github, agent, steward } = stage;
    const issue = await github.as('owner').openIssue(`@${app.slug} fix the docs`);
    await issue.expectReply(/On it/);
    const turn = await agent.nextTurn();
    app.expireTokens();
    if (bestSandbox !== 'none') assert.doesNotMatch((await turn.sh(`cat ${keyFile}`)).output, /PRIVATE KEY/);
    await deliver(turn);
    const pull = await github.expectPullRequest();
    await issue.expectReply(pull.url);

    await github.ci(pull.head(), 'test', 'failure', { log: 'A link is broken' });
    const mending = await agent.nextTurn();
    assert.match(mending.prompt, /A link is broken/);
    await deliver(mending);
    await pull.expectReply(/Pushed/);

    await github.ci(pull.head(), 'test', 'success');
    await github.as('owner').review(pull, { verdict: 'APPROVE' });

    await steward.expectTicket(issue, { outcome: 'merged', turns: 2 });
    assert.deepEqual(
      github.requests.filter(({ path }) => path.endsWith('/merge')).map(({ login }) => login),
      ['merger'],
    );
    assert.ok(app.tokens.every((token) => !steward.output.includes(token)));
  });
});
