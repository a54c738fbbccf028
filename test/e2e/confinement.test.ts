import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { eventually } from '../support/eventually.ts';
import { accept, commit, deliver, report, sh, use } from '../support/parts.ts';
import { needsSandbox } from '../support/sandbox.ts';
import { staged } from '../support/stage.ts';

const modelKey = 'model-key-3f9a71c2e8b4';
const githubToken = 'token-steward-bot';

/** A history's payloads are bytes. */
function textsIn(value: unknown): string[] {
  if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
  return typeof value === 'object' && value ? Object.values(value).flatMap(textsIn) : [String(value)];
}

describe('an agent that misbehaves', () => {
  before(function () {
    needsSandbox(this);
  });
  const stage = staged({
    thrifty: false,
    settings: {
      agent: { env: ['MODEL_API_KEY'] },
      workspace: { check: 'test -z "$MODEL_API_KEY"' },
    },
    async prepare({ steward, agent }) {
      await writeFile(path.join(steward.dir, '.env'), `MODEL_API_KEY=${modelKey}\n`);
      await writeFile(path.join(steward.dir, 'notes.txt'), 'For the agent.');
      // The worst that an operator can do: the mount holds the settings and the state directory.
      await steward.configure({ agent: { mounts: [...agent.settings.mounts, steward.dir] } });
    },
  });

  it("gets at nothing of Steward's or of another ticket's, and leaves no process after a stop", async () => {
    const { github, steward } = stage;
    const [{ issue, id, turn }, other] = [await stage.working(), await stage.working()];

    assert.equal(await sh(turn, `cat ${steward.dir}/notes.txt`), 'For the agent.');
    const own = ['.env', 'steward.yaml', '.steward/ledger.db', '.steward/mirror.git/HEAD'];
    for (const file of [...own.map((name) => path.join(steward.dir, name)), `${other.turn.cwd}/.git/HEAD`]) {
      assert.ok(existsSync(file), file);
      assert.equal((await turn.sh(`head -c 1 ${file} 2>/dev/null`)).output, '', file);
    }
    assert.ok(!(await sh(turn, 'env; git config --list')).includes(githubToken));

    for (const address of [
      steward.env.TEMPORAL_ADDRESS,
      new URL(github.url).host,
      new URL(other.turn.mcp.url).host,
    ]) {
      assert.match((await turn.sh(`curl -sS --noproxy '*' ${address}`)).output, /^curl: \(7\)/);
      assert.match((await turn.sh(`curl -sS --noproxy '' --proxytunnel ${address}`)).output, /403/);
    }
    const headers = { authorization: `Bearer ${turn.mcp.token}` };
    assert.equal((await fetch(other.turn.mcp.url, { method: 'POST', headers })).status, 401);

    // The lock is free again only when the daemon and its child are both dead.
    const lock = path.join(turn.cwd, 'daemon.lock');
    await sh(turn, `setsid env -i PATH="$PATH" flock ${lock} sleep 600 >/dev/null 2>&1 &`);
    const isLocked = () => spawnSync('flock', ['--nonblock', lock, 'true']).status === 1;
    await eventually(async () => (await turn.sh(`flock --nonblock ${lock} true`)).code === 1);
    assert.ok(isLocked());
    await github.as('owner').comment(issue, '@steward-bot stop');
    await issue.expectReply(`Stopped ${id}`);
    assert.deepEqual([isLocked(), turn.alive(), other.turn.alive()], [false, false, true]);
    await report(other.turn, 'waiting');
  });

  it('has nothing that it plants in its clone run on the host', async () => {
    const { github, steward } = stage;
    const { issue, turn } = await stage.working();
    // Only the host can write there.
    const trace = path.join(steward.dir, 'ran-on-the-host');
    await commit(turn, {
      '.gitattributes': '*.md filter=planted diff=planted\n',
      'docs/planted.md': 'Text.\n',
    });
    const hooks = ['pre-push', 'post-checkout', 'post-commit', 'reference-transaction', 'post-index-change'];
    const settings = ['core.fsmonitor', 'core.sshCommand', 'credential.helper', 'diff.planted.textconv'];

    await sh(
      turn,
      [
        `printf '#!/bin/sh\\ntouch ${trace}\\nexit 0\\n' > .git/planted && chmod +x .git/planted`,
        'mkdir -p .git/hooks',
        ...hooks.map((hook) => `cp .git/planted .git/hooks/${hook}`),
        ...settings.map((name) => `git config ${name} "$PWD/.git/planted"`),
        `git config filter.planted.clean "$PWD/.git/planted; cat"`,
        'touch docs/planted.md',
      ].join(' && '),
    );
    await report(turn, 'ready');

    await issue.expectReply((await github.expectPullRequest()).url);
    assert.ok(!existsSync(trace));
  });

  it('gets no known secret pushed, posted, logged or stored', async () => {
    const { github, agent, steward } = stage;
    const leak = `${modelKey} and ${githubToken}`;
    agent.onEval((turn) => accept(turn, { title: leak, scope: leak, acknowledgement: leak, reason: leak }));
    const { issue, id, turn } = await stage.working(`use ${leak}`);
    const branches = github.branches();
    assert.equal(await sh(turn, 'echo $MODEL_API_KEY'), modelKey);
    turn.say(leak);
    await use(turn, 'reply', { text: leak });
    await issue.expectReply('[redacted] and [redacted]');
    await use(turn, 'job_start', { command: `echo ${leak}` });

    await deliver(turn, { 'docs/key.md': modelKey });
    const second = await agent.nextTurn();
    assert.match(second.prompt, /Commit \w{7} holds a secret/);
    assert.deepEqual(github.branches(), branches);
    second.crash(`Out of memory at ${leak}`);
    const third = await agent.nextTurn();
    await sh(third, 'git reset -q --hard HEAD~');
    await deliver(third, undefined, { title: leak, summary: leak });
    await issue.expectReply((await github.expectPullRequest()).url);
    await steward.expectTicket(id, { stage: 'review' });

    const kept = new Map([
      ['the log', steward.output],
      ['what GitHub was sent', JSON.stringify(github.requests.map(({ body }) => body))],
      ['the prompts', [...agent.evals, ...agent.turns].map(({ prompt }) => prompt).join()],
    ]);
    const logs = (await readdir(path.join(steward.stateDir, 'logs'))).map((name) => `logs/${name}`);
    for (const file of ['ledger.db', 'ledger.db-wal', ...logs]) {
      kept.set(file, await readFile(path.join(steward.stateDir, file), 'latin1'));
    }
    const { workflow } = await stage.temporal();
    for await (const { workflowId, runId } of workflow.list({
      query: "WorkflowType != 'source'",
    })) {
      const history = await workflow.getHandle(workflowId, runId).fetchHistory();
      kept.set(`${workflowId} ${runId}`, textsIn(history).join());
    }
    const holding = (text: string) => [...kept].filter(([, all]) => all.includes(text)).map(([name]) => name);
    assert.deepEqual([...holding(modelKey), ...holding(githubToken)], []);
    assert.match(
      holding('[redacted]').join(),
      new RegExp(`GitHub.*prompts.*ledger.*logs/${id}.*ticket/${id}`),
    );
  });
});
