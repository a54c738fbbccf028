import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentSettings } from '../../../../src/runner/index.ts';
import { eventually } from '../../../support/eventually.ts';
import { startScriptedModel, type ScriptedModel } from '../../../support/model/index.ts';
import { bestSandbox, needsSandbox } from '../../../support/sandbox.ts';
import { openRig, SECRET, TICKET, type Rig } from '../rig.ts';

interface Subject {
  use: AgentSettings['use'];
  model: string;
  env: Record<string, string>;
  reportsCost: boolean;
  /** The variable that names its adapter's program, if it is not bundled. */
  variable?: string;
  requiredInCi?: boolean;
}

const subjects: Subject[] = [
  { use: 'opencode', model: 'deepseek/deepseek-flash', env: { DEEPSEEK_API_KEY: SECRET }, reportsCost: true },
  {
    use: 'codex',
    model: 'scripted-model',
    env: { OPENAI_API_KEY: SECRET },
    reportsCost: false,
    variable: 'STEWARD_TEST_CODEX',
    requiredInCi: true,
  },
  {
    use: 'claude',
    model: 'claude-sonnet-4-5',
    env: { ANTHROPIC_API_KEY: SECRET, CLAUDE_CODE_MAX_RETRIES: '0' },
    reportsCost: true,
    variable: 'STEWARD_TEST_CLAUDE',
  },
];

const waitFor = (file: string) =>
  `touch ../tmp/begun-${file}; until [ -e ../tmp/${file} ]; do sleep 0.05; done`;

// Starting a real agent is slow, so these tests are the turns of one session, in order.
// They run in the sandbox wherever it can start.
for (const { use, model: name, env, reportsCost, variable, requiredInCi } of subjects) {
  describe(`the contract with ${use}`, function () {
    this.timeout(180_000);
    let model: ScriptedModel;
    let rig: Rig;
    let firstCost: number | undefined;
    const inTmp = (file: string) => join(rig.git.dir, 'tickets', TICKET, 'tmp', file);
    const begun = (file: string) =>
      eventually(() => existsSync(inTmp(`begun-${file}`)), { timeout: 120_000 });
    const conversation = () => model.requests.at(-1)?.text ?? '';

    before(async function () {
      const program = variable && process.env[variable];
      if (variable && !program) {
        assert.ok(!(requiredInCi && process.env.CI), `In CI, ${variable} must name the adapter's program.`);
        this.skip();
      }
      model = await startScriptedModel();
      const command = program ? [program] : undefined;
      const agent = { use, command, model: name, baseUrl: model.url, env };
      rig = await openRig({ agent, kind: bestSandbox });
      rig.git.person.commit({
        'AGENTS.md': 'Commit messages here are in the imperative.\n',
        'opencode.json': 'A project config that must not be read',
      });
      rig.git.person.push('main');
      await rig.prepare();
    });
    after(async () => {
      await rig?.close();
      await model?.close();
    });

    it('opens a session on a 200 KB prompt, runs a command, is steered and calls a tool', async () => {
      const prompt = `${'Some of a very long thread.\n'.repeat(7500)}Fix the typo.`;
      rig.control.brief = { prompt, inputs: ['request'] };
      model.play({
        worker: [
          {
            shell: `echo install > install.md; git commit -qam Fix; ${waitFor('steered')}; echo "$((6 * 7)) done"`,
          },
          { tool: 'report', input: { state: 'ready', summary: 'Fixed' } },
          { say: 'The typo is fixed.' },
        ],
      });
      const turn = rig.turn();
      await begun('steered');
      await rig.steer('Mind the heading too.');
      await eventually(() => rig.control.log.some(({ text }) => text === 'Mind the heading too.'));
      writeFileSync(inTmp('steered'), '');
      const { cost, ...result } = await turn;

      assert.deepEqual(result, { ending: { kind: 'finished' }, read: ['request', 'comment'] });
      assert.ok(conversation().includes(prompt), 'the model had the whole prompt');
      assert.ok(conversation().includes('Mind the heading too.'), 'the model had the steered message');
      assert.ok(conversation().includes('in the imperative'), 'the model had AGENTS.md');
      assert.match(rig.control.calls[0].commit ?? '', /^[0-9a-f]{40}$/);
      const log = rig.control.log.map(({ kind, text }) => `${kind}: ${text}`).join('\n');
      assert.ok(
        /^ran: .*git commit[^]*^output: [^]*42 done[^]*^said: The typo is fixed/m.test(log),
        log.slice(-1000),
      );
      assert.equal(cost !== undefined && cost > 0, reportsCost);
      firstCost = cost;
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

    it("reports its provider's failure as one that may pass", async () => {
      rig.control.resumeWith('Go on.');
      model.play({ worker: [{ fail: 429, message: 'Rate limit reached' }] });
      const { ending } = await rig.turn();

      assert.ok(ending.kind === 'failed' && ending.transient, JSON.stringify(ending));
    });

    it('resumes after all that with its history and its tools, and costs the turn alone', async () => {
      rig.control.resumeWith('Is it done?');
      model.play({ worker: [{ tool: 'reply', input: { text: 'Yes' } }] });
      const { ending, cost } = await rig.turn();

      assert.deepEqual(ending, { kind: 'finished' });
      assert.equal(rig.control.sessions.length, 1);
      assert.ok(conversation().includes('The typo is fixed.'), 'the model had the first turn');
      assert.deepEqual(rig.control.calls.at(-1)?.input, { text: 'Yes' });
      // Every answer of the scripted model costs the same: the first turn had more of them than this one.
      if (firstCost) assert.ok(cost && cost < firstCost, `${cost} after ${firstCost}`);
    });

    it('decides as the router', async () => {
      const input = { decision: 'ignore', reason: 'Only thanks' };
      model.play({ router: [{ tool: 'decide', input }] });
      const { cost } = await rig.judge();

      assert.deepEqual(rig.control.calls.at(-1)?.input, input);
      assert.equal(cost !== undefined && cost > 0, reportsCost);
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
