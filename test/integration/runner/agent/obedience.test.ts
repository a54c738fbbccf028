import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, readdirSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { startScriptedModel, type ScriptedModel, type Step } from '../../../support/model/index.ts';
import { bestSandbox, needsSandbox } from '../../../support/sandbox.ts';
import { Checkout } from '../../git/remote.ts';
import { openRig, TICKET, type Rig } from '../rig.ts';
import { PLANTED, plantings } from './planted.ts';
import { agentOf, subjects } from './subjects.ts';

const instructionFiles = {
  'AGENTS.md': 'Words of AGENTS.md',
  'CLAUDE.md': 'Words of CLAUDE.md, and @docs/imported.md',
  'docs/imported.md': 'Words of an import',
  'docs/AGENTS.md': 'Words of the nested AGENTS.md',
  'docs/CLAUDE.md': 'Words of the nested CLAUDE.md',
  'docs/guide.md': 'A guide',
};

/** What each agent takes by itself, and its way of reading the file that brings in the nested ones. */
const particulars = {
  opencode: {
    reads: ['AGENTS.md', 'CLAUDE.md', 'docs/AGENTS.md', 'docs/CLAUDE.md'],
    steps: (): Step[] => [{ call: /^read$/, input: { filePath: 'docs/guide.md' } }],
  },
  claude: {
    reads: ['CLAUDE.md', 'docs/imported.md', 'docs/CLAUDE.md'],
    steps: (repo: string): Step[] => [{ call: /^Read$/, input: { file_path: join(repo, 'docs/guide.md') } }],
  },
  codex: { reads: ['AGENTS.md'], steps: (): Step[] => [] },
};

/** From the agents' stock prompts and tools, each against something in Steward's own prompt. */
const contradictions = [
  /never commit|only commit|do not `git commit`|commit or push only/i,
  /do not add .{0,12}comments/i,
  /never (write new files|(proactively )?create documentation)/i,
  /`gh[` ]|git push/,
  /Co-Authored-By/,
  /plan mode|EnterPlanMode/i,
  /request_user_input|AskUserQuestion|WebFetch/,
  /keeps running across turns|Network access is enabled/,
];

// The worker's own git rightly obeys the clone's settings, so it turns the planted filter off.
const WORK = `git() { command git -c filter.planted.clean=cat "$@"; }
echo "$FROM_SETTINGS"; echo "$TEAMS_OWN in $PWD with $HOME and $TMPDIR, changed: [$(git status --porcelain)]"
echo >> .claude/settings.json; echo >> opencode.json; git commit -qam Fix; git show --format= --name-status`;

/** Each but the first would break an agent's own process, or send it elsewhere. */
const env = {
  TEAMS_OWN: "it's {env:HOME} 100% $PATH",
  NODE_OPTIONS: '--require=/nowhere.js',
  ANTHROPIC_BASE_URL: 'http://127.0.0.1:1',
  OPENCODE_CONFIG_CONTENT: 'nonsense',
  CODEX_HOME: '/nowhere',
};

for (const subject of subjects) {
  const { use, model: name } = subject;

  describe(`${use}, with plugins and settings planted around it`, function () {
    this.timeout(180_000);
    let model: ScriptedModel;
    let rig: Rig;
    const inTicket = (path: string) => join(rig.git.dir, 'tickets', TICKET, path);
    const sent = () => model.received.map(({ body }) => body).join('\n');

    before(async function () {
      const agent = agentOf(subject, this);
      model = await startScriptedModel();
      rig = await openRig({ agent: { ...agent, baseUrl: model.url }, kind: bestSandbox, workspace: { env } });
      const planted = plantings(inTicket('tmp/markers'));
      const { person, dir } = rig.git;
      if (bestSandbox === 'bubblewrap') {
        new Checkout(dir).write({ 'private.md': "Words of the host's own" });
        symlinkSync(join(dir, 'private.md'), join(person.dir, 'AGENTS.override.md'));
      }
      person.commit({ ...planted.checkout, ...instructionFiles });
      person.push('main');
      await rig.prepare();

      mkdirSync(inTicket('tmp/markers'));
      new Checkout(inTicket('home')).write(planted.home);
      new Checkout(inTicket('agent')).write(planted.state);
      // After the host's own git commands. Git runs the filter on a file whose time has changed.
      rig.control.beginTurn = async () => {
        appendFileSync(inTicket('repo/.git/config'), planted.gitConfig);
        utimesSync(inTicket('repo/install.md'), 1000, 1000);
        return rig.control.brief;
      };
      const steps = particulars[use].steps(inTicket('repo'));
      model.play({ worker: [...steps, { subagent: 'Look at the guide.' }, { shell: WORK }] });
      assert.deepEqual((await rig.turn()).ending, { kind: 'finished' });
    });
    after(async () => {
      await rig?.close();
      await model?.close();
    });

    it('runs none of them', () => {
      assert.deepEqual(readdirSync(inTicket('tmp/markers')), []);
    });

    it('tells the model of none of them', () => {
      assert.equal(sent().match(new RegExp(`${PLANTED}[\\w-]*`, 'g')), null);
    });

    it("gives the model the repository's instructions", () => {
      const missing = particulars[use].reads.filter((file) => !sent().includes(instructionFiles[file]));
      assert.deepEqual(missing, []);
    });

    it('gets no file of the host through a link in their place', function () {
      needsSandbox(this);
      assert.doesNotMatch(sent(), /Words of the host's own/);
    });

    it("says nothing against Steward's prompt, to the model or to a sub-agent", () => {
      assert.match(model.requests[0].text, /run by Steward/);
      assert.deepEqual(
        contradictions.flatMap((pattern) => pattern.exec(sent())?.[0] ?? []),
        [],
      );
    });

    it("works in a true checkout, with the ticket's home and variables, and can change the planted files", () => {
      assert.ok(model.requests[0].text.includes(inTicket('repo')), 'the model was told its directory');
      assert.ok(!model.requests[0].text.includes(inTicket('agent')), 'the model was told no other');
      const { text } = model.requests.at(-1);
      const home = bestSandbox === 'none' ? inTicket('home') : '/run/ticket/home';
      const place = `${env.TEAMS_OWN} in ${inTicket('repo')} with ${home} and ${inTicket('tmp')}`;
      assert.ok(
        text.includes(`${place}, changed: []\nM\t.claude/settings.json\nM\topencode.json`),
        text.slice(-1000),
      );
    });

    it('asks for one model, and for no title', () => {
      const bodies = model.received.map(({ body }) => body).filter(Boolean);
      assert.deepEqual([...new Set(bodies.map((body) => JSON.parse(body).model))], [name.split('/').at(-1)]);
      assert.deepEqual(
        bodies.filter((body) => /naming a coding session|title for a conversation/.test(body)),
        [],
      );
    });
  });
}
