import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { createRunner } from '../../../src/runner/index.ts';
import { eventually } from '../../support/eventually.ts';
import { type ScriptedModel, startScriptedModel } from '../../support/model/index.ts';
import { processesOf } from '../../support/processes.ts';
import { bestSandbox, needsSandbox } from '../../support/sandbox.ts';
import { TICKET } from './rig.ts';
import { scriptedRigs } from './scripted-rig.ts';

const HOUR = 3_600_000;
const [ANSWERED, REFUSED, UNKNOWN] = [/Untitled/, /the model was not called/, /credential is not valid/];

describe('a warm agent', () => {
  let model: ScriptedModel;
  before(async () => (model = await startScriptedModel()));
  beforeEach(() => (model.received.length = 0));
  after(() => model.close());
  const rigs = scriptedRigs({ kind: bestSandbox, warm: { max: 2, keep: HOUR } });

  /** The scripted agent in OpenCode's place, behind the gateway. */
  async function open(options = {}) {
    const rig = await rigs({ as: model.settings, ...options });
    const { sessions } = rig.agent;
    const nextSession = (count = sessions.length) => eventually(() => sessions[count], { what: 'a session' });
    const terms = await rig.control.terms(TICKET);
    async function warmUp(ticket = TICKET, change = {}) {
      const opened = nextSession();
      await rig.runner.warmUp(ticket, { ...terms, ...change });
      return opened;
    }
    async function play(part = async (_turn) => undefined) {
      const { turn, result } = await rig.begin();
      await part(turn);
      turn.end();
      assert.equal((await result).ending.kind, 'finished');
      return turn;
    }
    const tickets = join(rig.git.dir, 'tickets');
    const pids = () => processesOf(rig.git).filter(({ command }) => /^\S*node \S*program.mjs/.test(command));
    return { ...rig, tickets, pids, terms, nextSession, warmUp, play };
  }

  /** What the gateway answers to a request with the agent's own token. */
  async function askModel({ env }) {
    const { options, models } = JSON.parse(env.OPENCODE_CONFIG_CONTENT).provider.scripted;
    const answer = await fetch(`${options.baseURL}/chat/completions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${env.MODEL_API_KEY}` },
      body: JSON.stringify({ model: Object.keys(models)[0], messages: [{ role: 'user', content: 'Hello' }] }),
    });
    return answer.text();
  }

  async function callTool({ mcp }, name: string, input: object) {
    const answer = await fetch(mcp.url, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${mcp.token}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      },
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name, arguments: input },
      }),
    });
    return answer.text();
  }

  it('starts before the clone, has neither model nor tools until its turn, and then sees what `prepare` made', async () => {
    const warnings = [];
    const workspace = { prepare: 'echo built > ~/.tool' };
    const rig = await open({ prepared: false, workspace, warn: (text) => warnings.push(text) });
    const warm = await rig.warmUp();
    await rig.runner.warmUp(TICKET, rig.terms);

    assert.match(await askModel(warm), REFUSED);
    assert.match(warnings.join(), /turn has not begun/);
    for (const [tool, input] of [
      ['report', { state: 'ready', summary: 'Done' }],
      ['job_start', { command: 'true' }],
    ])
      assert.match(await callTool(warm, tool, input), /turn has not begun/);
    await rig.prepare();
    const { brief } = rig.control;
    rig.control.brief = undefined;
    assert.equal((await rig.turn()).ending.kind, 'refused');
    assert.match(await askModel(warm), REFUSED);
    assert.deepEqual([model.received, rig.control.calls, rig.control.log, rig.agent.turns], [[], [], [], []]);

    rig.control.brief = brief;
    await rig.play(async (turn) => {
      const root = join(rig.git.dir, 'tickets', TICKET);
      const look = `cd ${root}/repo && unset GIT_DIR && git status --short && cat install.md ../home/.tool && touch ../tmp/file`;
      assert.deepEqual(await turn.sh(look), { code: 0, output: 'instal\nbuilt\n' });
      assert.match(await askModel(turn), ANSWERED);
      assert.equal((await turn.call('reply', { text: 'Hello' })).refused, false);
    });
    assert.equal(rig.agent.sessions.length, 1);
    assert.equal(rig.control.requests.size, 1);
  });

  it('is ended if it cannot be frozen, and its turn starts another', async () => {
    const rig = await open({ prepared: false });
    const { sandbox } = rig.options;
    const spawn = sandbox.spawn.bind(sandbox);
    const freeze = () => Promise.reject(new Error('EMFILE: too many open files'));
    sandbox.spawn = async (spec) => ({ ...(await spawn(spec)), freeze });

    await rig.warmUp();

    await eventually(() => !existsSync(join(rig.tickets, TICKET)), { what: 'its directory to go' });
    assert.deepEqual(rig.pids(), []);
    sandbox.spawn = spawn;
    await rig.prepare();
    await rig.play();
  });

  it('has no network while it starts', async function () {
    needsSandbox(this);
    const { host } = new URL(model.url);
    const tries = `curl -s ${host}; echo $?; curl -s --noproxy '' ${host}; echo $?`;
    const command = ['/bin/sh', '-c', `(${tries}) > $TMPDIR/tried; sleep 600`];
    const rig = await open({ prepared: false, as: { ...model.settings, command, hosts: [host] } });
    await rig.runner.warmUp(TICKET, rig.terms);

    const tried = () => readFileSync(join(rig.tickets, TICKET, 'agent/tmp/tried'), 'utf8');
    await eventually(() => tried().split('\n').length > 2);
    // Curl's codes for a connection that was closed on it.
    assert.match(tried(), /^(5[256]\n){2}$/);
    assert.deepEqual(model.received, []);
  });

  it('starts beside `prepare`, is frozen until its turn, and is then held to its limits again', async function () {
    needsSandbox(this);
    const rig = await open({ limits: { memory: Infinity, processes: Infinity, disk: 10 * 2 ** 20 } });
    const warm = await rig.nextSession(0);
    await eventually(() => /State:\s*T/.test(readFileSync(`/proc/${rig.pids()[0].pid}/status`, 'utf8')));
    const file = join(rig.tickets, TICKET, 'repo/early');
    const writing = warm.sh(`touch ${file}`);
    await rig.prepare();
    assert.ok(!existsSync(file));

    const { turn, result } = await rig.begin();
    await writing;
    assert.deepEqual([turn.mcp, existsSync(file)], [warm.mcp, true]);
    turn.sh(`head -c 20M /dev/zero > ${file}`).catch(() => undefined);
    assert.equal((await result).ending.kind, 'overLimit');
  });

  it('is replaced within its turn if it fails before it has asked the model, and not after', async () => {
    const rig = await open();
    const { turn, result } = await rig.begin();
    turn.fail('Internal error');
    const cold = await rig.agent.nextTurn();
    assert.deepEqual([cold.prompt, turn.alive()], [turn.prompt, false]);
    cold.end();
    assert.deepEqual(await result, { ending: { kind: 'finished' }, read: ['request'] });

    await rig.nextSession(2);
    rig.control.resumeWith('Go on.');
    const next = await rig.begin();
    assert.match(await askModel(next.turn), ANSWERED);
    next.turn.fail('Internal error');
    assert.deepEqual([(await next.result).ending.kind, rig.agent.sessions.length], ['failed', 3]);
  });

  it('is ended if `prepare` fails', async () => {
    const rig = await open({ prepared: false, workspace: { prepare: 'false' } });
    const warm = await rig.warmUp();
    assert.equal((await rig.prepare()).passed, false);
    await warm.dead();
  });

  it("follows a turn as a new process in the same session, takes today's prompt, and dies with the assignment", async () => {
    const rig = await open();
    const first = await rig.play();
    const warm = await rig.nextSession(1);
    assert.ok(!first.alive());
    assert.match(await askModel(first), UNKNOWN);
    assert.deepEqual([warm.session, warm.resumed], [first.session, true]);

    rig.control.resumeWith('Mind the review.');
    const second = await rig.play();
    assert.deepEqual([second.mcp, second.prompt], [warm.mcp, 'Mind the review.']);

    const last = await rig.nextSession();
    await rig.runner.release(TICKET);
    await last.dead();
    assert.match(await askModel(last), UNKNOWN);
  });

  it('gives way to a cold one if the model, the variables, the logins, the session or the directories differ, or it has died', async () => {
    const rig = await open();
    const changes = {
      session: () => (rig.control.brief = { ...rig.control.brief, resume: { session: 'other', prompt: '' } }),
      model: () => (rig.terms.model = { model: 'scripted/other' }),
      variables: () => (rig.terms.workspace = { ...rig.terms.workspace, env: { CHANGED: 'since' } }),
      logins: () => (rig.terms.isPrivate = true),
      directories: () => renameSync(join(rig.tickets, TICKET, 'home'), join(rig.git.dir, 'old-home')),
      async death() {
        process.kill(rig.pids()[0].pid, 'SIGKILL');
        await eventually(
          async () => !processesOf(rig.git).some(({ command }) => command.includes('program.mjs')),
        );
      },
    };
    for (const [index, [name, change]] of Object.entries(changes).entries()) {
      const warm = await rig.nextSession(2 * index);
      await change();
      const turn = await rig.play(async () => assert.ok(!warm.alive(), name));
      assert.notEqual(turn.mcp.token, warm.mcp.token, name);
      rig.control.resumeWith('Go on.');
    }
  });

  it("has its repository's own model and price, as has the gateway", async () => {
    const rig = await open({ prepared: false });
    rig.terms.model = {
      model: 'scripted/own',
      price: { input: 1e6, output: 0, cacheRead: 0, cacheWrite: 0 },
    };
    await rig.prepare();
    await rig.play(async (turn) => assert.match(await askModel(turn), ANSWERED));

    const [{ model: used, cost, tokens }] = rig.control.requests.values();
    assert.deepEqual([used, cost, rig.agent.sessions.length], ['own', tokens.input, 1]);
  });

  it('serves no other ticket, and is ended by newer ones past the limit and by a shutdown', async () => {
    const rig = await open();
    const oldest = await rig.nextSession(0);
    const others = [await rig.warmUp('T-2'), await rig.warmUp('T-3')];
    await oldest.dead();
    await rig.play();
    assert.deepEqual([rig.agent.sessions.length, ...others.map((warm) => warm.alive())], [4, true, true]);

    await rig.runner.close();
    assert.deepEqual(
      [rig.pids(), readdirSync(rig.tickets).filter((name) => name.startsWith('T-'))],
      [[], [TICKET]],
    );
  });

  it("leaves no directory past the next start, and never starts ahead in a ticket's own", async () => {
    const rig = await open();
    await rig.nextSession(0);
    await rig.runner.release(TICKET);
    await rig.runner.warmUp(TICKET, rig.terms);
    await rig.warmUp('T-2');
    assert.equal(rig.pids().length, 1);

    await (await createRunner(rig.options)).close();
    assert.deepEqual(
      [TICKET, 'T-2'].map((name) => existsSync(join(rig.tickets, name))),
      [true, false],
    );
  });

  it('is ended when its time is up', async () => {
    const warm = { max: 1, keep: HOUR };
    const rig = await open({ prepared: false, warm });
    const kept = await rig.warmUp();
    warm.keep = 1;
    await rig.runner.warmUp(TICKET, rig.terms);
    await kept.dead();
    await eventually(() => !existsSync(join(rig.tickets, TICKET)));
  });

  it('is not offered outside the gateway, or where the settings allow none', async () => {
    for (const options of [{ as: {} }, { warm: { max: 0, keep: HOUR } }])
      assert.equal((await open({ prepared: false, ...options })).runner.warmUp, undefined);
  });
});
