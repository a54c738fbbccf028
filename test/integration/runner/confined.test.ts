import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.ts';
import { freePort } from '../../support/ports.ts';
import { needsSandbox } from '../../support/sandbox.ts';
import { scriptedRigs } from './scripted-rig.ts';

describe('agents in the sandbox', () => {
  before(function () {
    needsSandbox(this);
  });
  const open = scriptedRigs({ kind: 'bubblewrap', budgets: { jobAnswer: 60_000 } });

  it("let a worker commit in its own clone, and show it nothing else of Steward's", async () => {
    const { begin, prepare, git, control } = await open();
    await prepare('T-2');
    const { turn, result } = await begin();
    await turn.sh('echo install > install.md; git commit -qam Fix');
    await turn.call('report', { state: 'ready', summary: 'Fixed' });
    assert.ok(control.calls[0].commit);

    for (const path of ['tickets/T-2/repo', 'tickets/T-1/prepared', 'mirror']) {
      assert.equal((await turn.sh(`test -e ${join(git.dir, path)}`)).code, 1, path);
    }
    assert.equal((await turn.sh('test -d ../agent')).code, 0);
    assert.match((await turn.call('job_start', { command: 'test -d ../agent' })).text, /failed/);
    turn.end();
    assert.equal((await result).ending.kind, 'finished');
  });

  it('do not reach a port of the host, through the proxy or by declaring it for a job', async () => {
    const { begin, control } = await open();
    const port = await freePort();
    const server = createServer((_, response) => response.end()).listen(port, '127.0.0.1');
    await once(server, 'listening');
    try {
      const { turn } = await begin();
      const answer = await turn.call('job_start', { command: 'sleep 600', port });
      assert.equal(answer.refused, true);
      assert.match(answer.text, /choose another/);
      assert.match((await turn.sh(`node -e 'fetch("http://127.0.0.1:${port}")'`)).output, /ECONNREFUSED/);
      assert.match((await turn.sh(`curl -sS --noproxy '' --proxytunnel 127.0.0.1:${port}`)).output, /403/);
      const noted = `denied a connection to 127.0.0.1:${port}`;
      await eventually(() => control.log.some(({ kind, text }) => kind === 'host' && text.includes(noted)));
    } finally {
      server.close();
    }
  });

  it('give the router a checkout that it cannot change', async () => {
    const { agent, judge } = await open({ prepared: false });
    const judged = judge();
    const turn = await agent.nextEval();
    assert.match((await turn.sh('cat install.md; touch install.md')).output, /^instal\n.*Read-only/);
    await turn.call('decide', { decision: 'ignore', reason: 'Nothing to do' });
    await judged;
    await turn.dead();
  });
});
