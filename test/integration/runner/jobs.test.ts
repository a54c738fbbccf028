import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { MAX_RUNNING_JOBS } from '../../../src/runner/jobs.ts';
import type { ScriptedTurn } from '../../support/agent/index.ts';
import { eventually } from '../../support/eventually.ts';
import { freePort } from '../../support/ports.ts';
import { needsSandbox } from '../../support/sandbox.ts';
import { SECRET, TICKET } from './rig.ts';
import { scriptedRigs } from './scripted-rig.ts';

async function start(turn: ScriptedTurn, command: string, port?: number) {
  const { text } = await turn.call('job_start', { command, port });
  return /job-\w+/.exec(text)?.[0] ?? assert.fail(text);
}

describe('jobs', () => {
  const open = scriptedRigs({ budgets: { jobAnswer: 1 } });

  it('answers with the output of a quick command, which sees no model key', async () => {
    const { begin, control } = await open({ budgets: {} });
    const { turn } = await begin();
    const answer = await turn.call('job_start', {
      command: 'cat install.md; echo "key: $MODEL_API_KEY"; exit 3',
    });
    assert.deepEqual(answer, { refused: false, text: 'The command failed. Its output:\ninstal\nkey: \n' });
    assert.deepEqual(control.jobs, []);
  });

  it('lets a slow one outlive its turn, and tells control of its start and then its end', async () => {
    const { begin, control } = await open();
    const first = await begin();
    const job = await start(first.turn, `until [ -e go ]; do sleep 0.02; done; echo ${SECRET}`);
    first.turn.end();
    await first.result;

    const { turn } = await begin();
    assert.match((await turn.call('job_output', { job })).text, /still running/);
    await turn.sh('touch go');
    await eventually(() => control.jobs.length === 2);
    assert.deepEqual(control.jobs, [
      { job, started: 'until [ -e go ]; do sleep 0.02; done; echo [redacted]' },
      { job, result: { passed: true, output: '[redacted]\n' } },
    ]);
    assert.equal(
      (await turn.call('job_output', { job })).text,
      `${job} succeeded. Its output:\n[redacted]\n`,
    );
    assert.equal((await turn.call('job_output', { job: 'job-0' })).refused, true);
  });

  it('refuses one too many, and ends killed and released jobs with no result', async () => {
    const { begin, control, runner } = await open();
    const { turn } = await begin();
    const [job] = await Promise.all(Array.from({ length: MAX_RUNNING_JOBS }, () => start(turn, 'sleep 600')));
    assert.match((await turn.call('job_start', { command: 'true' })).text, /Only 8 jobs/);

    assert.match((await turn.call('job_kill', { job })).text, /was killed/);
    assert.deepEqual(control.jobs.at(-1), { job, result: undefined });
    await runner.release(TICKET);
    const ended = control.jobs.filter((event) => 'result' in event).map(({ result }) => result);
    assert.deepEqual(ended, Array(MAX_RUNNING_JOBS).fill(undefined));
  });

  it('tells control of an end until it has heard, and of no job that a shutdown kills', async () => {
    const { begin, control, runner } = await open();
    const { turn } = await begin();
    const { jobEnded } = control;
    control.jobEnded = async () => {
      control.jobEnded = jobEnded;
      throw new Error('The service is down.');
    };
    const job = await start(turn, 'until [ -e go ]; do sleep 0.02; done');
    await start(turn, 'sleep 600');
    await turn.sh('touch go');
    await eventually(() => control.jobs.length === 3);

    await runner.close();

    assert.deepEqual(control.jobs.slice(2), [{ job, result: { passed: true, output: '' } }]);
  });

  it('gives no way to whatever takes the port of a job that has ended', async function () {
    needsSandbox(this);
    const { begin } = await open({ kind: 'bubblewrap' });
    const port = await freePort();
    const { turn } = await begin();
    await turn.call('job_kill', { job: await start(turn, 'sleep 600', port) });
    let visits = 0;
    const next = createServer((_, reply) => reply.end(String(++visits))).listen(port, '127.0.0.1');
    await once(next, 'listening');

    const { code } = await turn
      .sh(`node -e 'http.get("http://127.0.0.1:${port}")'`)
      .finally(() => next.close());

    assert.deepEqual([code, visits], [1, 0]);
  });

  it('does not hold up a release while job_start waits', async () => {
    const { begin, runner } = await open({ budgets: {} });
    const { turn, result } = await begin();
    void turn.call('job_start', { command: 'touch begun; sleep 600' });
    await turn.sh('until [ -e begun ]; do sleep 0.02; done');
    await runner.release(TICKET);
    assert.equal((await result).ending.kind, 'interrupted');
  });

  for (const kind of ['none', 'bubblewrap'] as const) {
    it(`serves a declared port to this turn, the next and the runner (sandbox: ${kind})`, async function () {
      if (kind === 'bubblewrap') needsSandbox(this);
      const { begin, runner } = await open({ kind });
      const port = await freePort();
      const url = `http://127.0.0.1:${port}`;
      const serve = `http.createServer((_, reply) => reply.end("preview")).listen(${port}, "127.0.0.1")`;
      const get = `node -e 'fetch("${url}").then((reply) => reply.text()).then(console.log)'`;

      const first = await begin();
      await start(first.turn, `node -e '${serve}'`, port);
      assert.equal(await eventually(async () => (await fetch(url)).text()), 'preview');
      assert.equal((await first.turn.sh(get)).output, 'preview\n');
      assert.equal((await first.turn.call('job_start', { command: 'true', port })).refused, true);

      const second = await begin();
      assert.equal((await second.turn.sh(get)).output, 'preview\n');
      await runner.release(TICKET);
      await assert.rejects(fetch(url));
    });
  }
});
