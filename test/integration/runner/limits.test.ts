import assert from 'node:assert/strict';
import { bestSandbox, needsSandbox } from '../../support/sandbox.ts';
import { scriptedRigs } from './scripted-rig.ts';

const MB = 2 ** 20;
const FILL = `head -c ${12 * MB} /dev/zero > big`;

describe("a ticket's work", () => {
  const open = scriptedRigs({
    kind: bestSandbox,
    limits: { memory: 1024 * MB, processes: 80, disk: 10 * MB },
  });
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });

  it('loses only the job or the turn that passes a limit, and can then clear up', async () => {
    const { begin } = await open();
    const { turn, result } = await begin();
    const { text } = await turn.call('job_start', {
      command: 'for i in $(seq 85); do sleep 600 & done; wait',
    });
    assert.match(text, /^The command failed[^]*more than 80 processes.*agent.limits.processes/);

    turn.sh(FILL).catch(() => undefined);
    assert.deepEqual((await result).ending, { kind: 'overLimit', limit: 'disk', allowed: '10MB' });

    const next = await begin();
    assert.equal((await next.turn.sh('rm big')).code, 0);
    next.turn.end();
    assert.equal((await next.result).ending.kind, 'finished');
  });

  it('fails a `prepare` that passes a limit', async () => {
    const { prepare } = await open({ prepared: false, workspace: { prepare: FILL } });
    const { passed, output } = await prepare();
    assert.equal(passed, false);
    assert.match(output, /agent.limits.disk/);
  });

  it("has the registries read-only in the worker's shell and in jobs", async function () {
    needsSandbox(this);
    const { begin } = await open({ registries: ['http://mirror.invalid/'] });
    const { turn } = await begin();
    const command = 'curl -sS -T install.md http://mirror.invalid/';
    assert.match((await turn.sh(command)).output, /registries are read-only/);
    assert.match((await turn.call('job_start', { command })).text, /registries are read-only/);
  });
});
