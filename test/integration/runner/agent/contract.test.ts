import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../../support/eventually.ts';
import { type Mishap, type ScriptedModel, startScriptedModel } from '../../../support/model/index.ts';
import { asImage, png } from '../../../support/pictures.ts';
import { bestSandbox, needsSandbox } from '../../../support/sandbox.ts';
import { never } from '../../git/remote.ts';
import { openRig, SECRET, TICKET, type Rig } from '../rig.ts';
import { agentOf, subjects } from './subjects.ts';

const waitFor = (file: string) =>
  `touch ../tmp/begun-${file}; until [ -e ../tmp/${file} ]; do sleep 0.05; done`;

/** Prints where a key is, and whether the provider is in reach. A second search shows that it would find one. */
const searchScript = (port: string) => `
  key=$(echo ${Buffer.from(SECRET).toString('base64')} | base64 -d)
  look() { echo "$key" | grep -rlasFf - /proc/[0-9]*/environ /proc/[0-9]*/cmdline .. /tmp /run /etc "$@"; }
  found=$(look; bash -c ': </dev/tcp/127.0.0.1/${port}' 2>/dev/null && echo provider)
  planted=$(export PLANTED=$key; look /proc/self/environ | grep -c self)
  echo "Found [$found], planted [$planted], listed [$LISTED]"
`;

/** An error after the status 200, in the format of the request. */
const overloadedInStream: Mishap = (response) => {
  const event = {
    '/v1/messages': { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
    '/v1/chat/completions': { error: { code: 502, message: 'Upstream failed' } },
    '/v1/responses': {
      type: 'response.failed',
      response: { error: { code: 'server_error', message: 'Failed' } },
    },
  }[response.req.url.split('?')[0]];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
};

// Starting a real agent is slow, so these tests are the turns of one session, in order.
// They run in the sandbox wherever it can start.
for (const subject of subjects) {
  describe(`the contract with ${subject.use}`, function () {
    this.timeout(180_000);
    let model: ScriptedModel;
    let rig: Rig;
    let prepared: string;
    const search = bestSandbox === 'none' ? 'true' : 'sh search.sh';
    const inTmp = (file: string) => join(rig.git.dir, 'tickets', TICKET, 'tmp', file);
    const begun = (file: string) =>
      eventually(() => existsSync(inTmp(`begun-${file}`)), { timeout: 120_000 });
    const conversation = () => model.requests.at(-1)?.text ?? '';

    function assertRecordedAsBilled() {
      const billed = model.bills.map(({ model, tokens }) => {
        const cost = Object.entries(tokens).reduce(
          (sum, [kind, count]) => sum + count * subject.listPrice[kind],
          0,
        );
        return { model, tokens, cost: (cost / 1e6).toFixed(9), estimated: false };
      });
      const recorded = [...rig.control.requests.values()].map(({ id, cost, ...request }) => ({
        ...request,
        cost: cost?.toFixed(9),
      }));
      assert.ok(billed.length > 0);
      assert.deepEqual(recorded, billed);
      assert.deepEqual(rig.control.costs, [], "the agent's own report is not counted too");
    }

    before(async function () {
      const agent = agentOf(subject, this);
      model = await startScriptedModel({}, { key: SECRET });
      const env = { ...agent.env, GEMINI_API_KEY: `${SECRET}-of-another-provider`, LISTED: 'yes' };
      // The service has the key in its own environment too.
      process.env.SERVICES_MODEL_KEY = SECRET;
      rig = await openRig({
        agent: { ...agent, baseUrl: model.url, env },
        kind: bestSandbox,
        workspace: { prepare: search, check: search },
        warm: { max: 1, keep: 3_600_000 },
      });
      rig.git.person.commit({
        'AGENTS.md': 'Commit messages here are in the imperative.\n',
        'opencode.json': 'A project config that must not be read',
        'search.sh': searchScript(new URL(model.url).port),
      });
      rig.git.person.push('main');
      // Where the agent can start warm, the first turn has one that is older than the clone.
      await rig.runner.warmUp?.(TICKET, await rig.control.terms(TICKET));
      prepared = (await rig.prepare()).output;
    });
    beforeEach(() => {
      model.bills.length = 0;
      rig.control.requests.clear();
    });
    after(async () => {
      delete process.env.SERVICES_MODEL_KEY;
      await rig?.close();
      await model?.close();
    });

    it('opens a session on a 200 KB prompt, runs a command, is steered and calls a tool', async () => {
      const prompt = `${'Some of a very long thread.\n'.repeat(7500)}Fix the typo.`;
      const picture = (width: number) => [{ thread: 'github:1', address: String(width), alt: '' }];
      rig.control.brief = { prompt, pictures: picture(16), inputs: ['request'] };
      model.play({
        worker: [
          {
            shell: `echo install > install.md; git commit -qam Fix; ${waitFor('steered')}; echo "$((6 * 7)) done"`,
          },
          subject.plans,
          { tool: 'report', input: { state: 'ready', summary: 'Fixed' } },
          { say: 'The typo is fixed.' },
        ],
      });
      const turn = rig.turn();
      await begun('steered');
      await rig.steer('Mind the heading too.', 'comment', picture(24));
      await eventually(() => rig.control.log.some(({ text }) => text.startsWith('Mind the heading too.')));
      writeFileSync(inTmp('steered'), '');
      const result = await turn;

      assert.deepEqual(result, { ending: { kind: 'finished' }, read: ['request', 'comment'] });
      assert.ok(conversation().includes(prompt), 'the model had the whole prompt');
      assert.ok(conversation().includes('Mind the heading too.'), 'the model had the steered message');
      const seen = [16, 24].filter((width) => model.received.at(-1).body.includes(asImage(png(width)).data));
      assert.deepEqual(seen, subject.takesImages ? [16, 24] : []);
      assert.equal(/does not support image/.test(conversation()), !subject.takesImages);
      assert.ok(conversation().includes('in the imperative'), 'the model had AGENTS.md');
      assert.match(rig.control.calls[0].commit ?? '', /^[0-9a-f]{40}$/);
      const log = rig.control.log.map(({ kind, text }) => `${kind}: ${text}`).join('\n');
      assert.ok(
        /^ran: .*git commit[^]*^output: [^]*42 done[^]*^said: The typo is fixed/m.test(log),
        log.slice(-1000),
      );
      assertRecordedAsBilled();
      assert.deepEqual(rig.control.answered, [1]);
      assert.deepEqual(rig.control.checklist, [{ text: 'Fix it', state: 'doing' }]);
    });

    it('is cancelled when a command keeps a message waiting', async () => {
      rig.budgets.steering = 100;
      rig.control.resumeWith('Run the slow tests.');
      model.play({ worker: [{ shell: waitFor('ever') }] });
      const turn = rig.turn();
      await begun('ever');
      await rig.steer('Never mind the tests.');
      const { ending, read } = await turn;
      assert.deepEqual({ ending, read }, { ending: { kind: 'cutShort' }, read: ['follow-up'] });
    });

    it('gets over an error within a stream, and ends at once in an outage', async () => {
      rig.control.resumeWith('Go on.');
      model.mishaps.push(overloadedInStream);
      model.play({ worker: [{ shell: 'true' }, { fail: 429, message: 'Rate limit reached' }] });
      const before = model.received.length;
      const { ending } = await rig.turn();

      assert.ok(ending.kind === 'modelFailed', JSON.stringify(ending));
      assert.deepEqual([ending.fault.kind, ending.fault.status, ending.wasAnswered], ['passing', 429, true]);
      assert.equal(model.received.length - before, 5);
    });

    it('is billed as the provider bills when it is stopped half-way through an answer', async () => {
      const stop = new AbortController();
      const provider = new EventEmitter();
      const halfway = async () => {
        await eventually(() => rig.control.requests.size === 2);
        stop.abort();
        await once(provider, 'resume');
      };
      rig.control.resumeWith('Explain it all.');
      model.play({ worker: [{ shell: 'true' }, { say: 'First of all', halfway }] });

      assert.deepEqual((await rig.turn(stop.signal)).ending, { kind: 'interrupted' });
      provider.emit('resume');
      await eventually(() => ![...rig.control.requests.values()].some(({ estimated }) => estimated));
      assertRecordedAsBilled();
    });

    it('resumes after all that with its history and its tools, and is billed for its sub-agent', async () => {
      const subagentBilled = () => eventually(() => model.bills.length === 6, { timeout: 120_000 });
      rig.control.resumeWith('Is it done?');
      model.play({
        worker: [
          { subagent: 'Count the headings.' },
          { shell: search },
          { tool: 'job_start', input: { command: search } },
          { tool: 'reply', input: { text: 'Yes' } },
          { say: 'It is done.', halfway: subagentBilled },
        ],
      });

      assert.deepEqual(await rig.turn(), { ending: { kind: 'finished' }, read: ['follow-up'] });
      assert.equal(rig.control.sessions.length, 1);
      assert.ok(conversation().includes('The typo is fixed.'), 'the model had the first turn');
      assert.deepEqual(rig.control.calls.at(-1)?.input, { text: 'Yes' });
      assertRecordedAsBilled();
    });

    it('has shown no key and no way to the provider to the agent, a job, prepare or check', async function () {
      needsSandbox(this);
      const checked = await rig.runner.check(TICKET, rig.control.calls[0].commit, never);
      const findings = [conversation(), prepared, checked?.result.output]
        .join('\n')
        .match(/Found \[[^]*?listed \[\w*\]/g);

      const nothing = (listed: string) => `Found [], planted [1], listed [${listed}]`;
      assert.deepEqual(findings, ['yes', '', '', ''].map(nothing));
    });

    if (subject.use === 'opencode') {
      it('is ended by the request that reaches a cap', async () => {
        rig.control.resumeWith('Go on for ever.');
        model.play({
          worker() {
            rig.control.cap = 'ticketCost';
            return [{ shell: waitFor('ever') }];
          },
        });
        const { ending } = await rig.turn();
        rig.control.cap = undefined;

        assert.deepEqual(ending, { kind: 'capped', cap: 'ticketCost' });
        assertRecordedAsBilled();
      });
    }

    it('decides as the router, through the gateway', async () => {
      const input = { decision: 'ignore', reason: 'Only thanks' };
      model.play({ router: [{ tool: 'decide', input }] });
      await rig.judge();

      assert.deepEqual(rig.control.calls.at(-1)?.input, input);
      assert.deepEqual(rig.control.requests.values().next().value.tokens, model.bills[0].tokens);
    });

    it('has asked for no outside host in any turn', function () {
      needsSandbox(this);
      assert.deepEqual(
        rig.control.log.filter(({ kind, text }) => kind === 'host' && text.includes('denied a connection')),
        [],
      );
    });
  });
}
