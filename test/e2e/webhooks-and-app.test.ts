import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { ScriptedTurn } from '../support/agent/index.ts';
import { eventually } from '../support/eventually.ts';
import type { GitHub } from '../support/github/index.ts';
import { deliver } from '../support/parts.ts';
import { freePort } from '../support/ports.ts';
import { bestSandbox } from '../support/sandbox.ts';
import { type Stage, staged } from '../support/stage.ts';

async function addWebhook({ github, steward }: Stage) {
  const [port, secret] = [await freePort(), 'the-webhook-secret'];
  steward.env.GITHUB_WEBHOOK_SECRET = secret;
  await steward.configure({ github: { webhook: { port }, ciSettle: '100ms' } });
  return github.addWebhook(`http://127.0.0.1:${port}/github`, secret);
}

/** A request, its pull request, red CI and its fix, and the merge. */
async function mainStory(
  { github, agent, steward }: Stage,
  handle: string,
  inTurn?: (turn: ScriptedTurn) => unknown,
) {
  const issue = await github.as('owner').openIssue(`@${handle} fix the docs`);
  await issue.expectReply(/On it/);
  const turn = await agent.nextTurn();
  await inTurn?.(turn);
  await deliver(turn);
  const pull = await github.expectPullRequest();
  await issue.expectReply(pull.url);

  await github.ci(pull.head(), 'test', 'failure', { log: 'A link is broken' });
  const mending = await agent.nextTurn();
  assert.match(mending.prompt, /A link is broken/);
  await deliver(mending);
  await pull.expectReply(/Pushed/);

  await github.as('owner').merge(pull);
  await steward.expectTicket(issue, { outcome: 'merged', turns: 2 });
}

describe('a webhook alone, with the poll at an hour', () => {
  const stage = staged({
    settings: { github: { pollInterval: '1h' } },
    prepare: async (stage) => ((await addWebhook(stage)).repeat = true),
  });

  it('carries the main story, though every delivery comes twice', () => mainStory(stage, 'steward-bot'));
});

describe('a GitHub App whose every webhook is dropped', () => {
  let app: ReturnType<GitHub['installApp']>;
  let keyFile: string;
  const stage = staged({
    async prepare(stage) {
      const { github, steward, agent } = stage;
      app = github.installApp();
      keyFile = path.join(steward.dir, 'app.pem');
      await writeFile(keyFile, app.privateKey);
      delete steward.env.GITHUB_TOKEN;
      Object.assign(steward.env, { GITHUB_APP_ID: app.id, GITHUB_APP_PRIVATE_KEY_FILE: 'app.pem' });
      await steward.configure({ agent: { mounts: [...agent.settings.mounts, steward.dir] } });
      (await addWebhook(stage)).drop = true;
    },
  });

  it('polls its way through the main story, with its tokens expiring in mid-turn', async () => {
    await mainStory(stage, app.slug, async (turn) => {
      app.expireTokens();
      if (bestSandbox !== 'none')
        assert.doesNotMatch((await turn.sh(`cat ${keyFile}`)).output, /PRIVATE KEY/);
    });

    assert.ok(app.tokens.every((token) => !stage.steward.output.includes(token)));
  });

  it('comes to pay nothing for idle polls', async () => {
    const { requests } = stage.github;
    const start = requests.length;

    await eventually(
      () =>
        requests.length -
          Math.max(
            start,
            requests.findLastIndex(({ charged }) => charged),
          ) >
        30,
      {
        what: '30 free requests in a row',
      },
    );
  });
});
