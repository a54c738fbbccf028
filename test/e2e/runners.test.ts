import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { Agent, fetch, upgrade } from 'undici';
import { protocolHeader, protocolVersion } from '../../src/http/runners/wire.ts';
import { personClone } from '../integration/app/stories/person-clone.ts';
import { eventually } from '../support/eventually.ts';
import { commit, deliver, report, sh, use } from '../support/parts.ts';
import { png } from '../support/pictures.ts';
import { freePort } from '../support/ports.ts';
import { staged, thriftyEnv } from '../support/stage.ts';
import { Steward } from '../support/steward.ts';

const patience = 300_000;
const tokenOf = (name) => `the-token-of-the-runner-${name}`;

describe('a service with two runners', function () {
  this.timeout(120_000);
  const stage = staged({
    settings: { maxWorkers: 0, workspace: { check: 'test ! -e broken' } },
    async prepare({ steward }) {
      steward.env.STEWARD_RUNNER_TOKEN = tokenOf('north');
      steward.env.STEWARD_RUNNER_TOKEN_SOUTH = tokenOf('south');
      const make = 'req -x509 -newkey ed25519 -nodes -subj /CN=steward -addext subjectAltName=IP:127.0.0.1';
      const files = ['-keyout', 'key.pem', '-out', 'cert.pem'];
      execFileSync('openssl', [...make.split(' '), ...files], { cwd: steward.dir, stdio: 'ignore' });
      const tls = { cert: 'cert.pem', key: 'key.pem' };
      await steward.configure({ runners: { port: await freePort(), patience: `${patience / 1000}s`, tls } });
    },
  });
  const runners = [];
  const certificate = () => `${stage.steward.dir}/cert.pem`;
  const trusting = () => new Agent({ connect: { ca: readFileSync(certificate()) } });

  /** In a folder of its own, with no GitHub token. */
  async function newRunner(name, STEWARD_RUNNER_TOKEN = tokenOf(name)) {
    const { port } = stage.steward.settings.runners;
    const settings = {
      runner: { name, service: `https://127.0.0.1:${port}`, ca: certificate() },
      maxWorkers: 1,
    };
    const runner = await Steward.create(
      { ...settings, agent: { ...stage.steward.settings.agent, env: ['MODEL_API_KEY'] } },
      { ...thriftyEnv, STEWARD_RUNNER_TOKEN, MODEL_API_KEY: 'a-key-that-only-runners-have' },
    );
    runner.nodeFlags = stage.steward.nodeFlags;
    runners.push(runner);
    return runner;
  }
  const runnerOf = (turn) => runners.find(({ dir }) => turn.cwd.startsWith(`${dir}/`));

  /** Dates a stopped runner's last check-in back, and again if one was still on its way, until the ticket has moved. */
  async function outlastPatience(runner, id) {
    const backDating = (await stage.steward.db())
      .updateTable('runners')
      .set((eb) => ({ seen_at: eb('seen_at', '-', patience), lost_at: eb('lost_at', '-', patience) }))
      .where('name', '=', runner.settings.runner.name)
      .where('seen_at', '>', Date.now() - patience / 2);
    await eventually(
      async () => (await backDating.execute()) && (await stage.steward.ticket(id)).assignments.length === 2,
      { what: `${id} to leave its runner` },
    );
  }

  after(() => Promise.all(runners.map((runner) => runner.close())));

  it("refuses another runner's token, also on the way to Temporal, and says that no runner is there", async () => {
    const impostor = await newRunner('impostor', tokenOf('south'));

    const { code, stderr } = await impostor.cli('runner');

    assert.equal(code, 2);
    assert.match(stderr, /refused STEWARD_RUNNER_TOKEN.* STEWARD_RUNNER_TOKEN_IMPOSTOR/);
    const tunnel = (name) =>
      upgrade(`${impostor.settings.runner.service}/runner/temporal`, {
        headers: { authorization: `Bearer ${tokenOf('south')}`, 'steward-runner': name },
        dispatcher: trusting(),
      });
    await assert.rejects(tunnel('impostor'), /bad upgrade/);
    (await tunnel('south')).socket.destroy();
    assert.match((await stage.steward.expectProblem('runnerMissing')).message, /no runner has checked in/);
  });

  it('spreads tickets, and steers, runs jobs, logs and stops across machines', async () => {
    const { github, agent, steward } = stage;
    for (const name of ['north', 'south']) await (await newRunner(name)).start('runner');
    const first = await stage.working();
    const second = await stage.working();
    const third = await stage.request();
    assert.notEqual(runnerOf(first.turn), runnerOf(second.turn));
    await steward.expectTicket(third.id, { stage: 'queued' });
    assert.deepEqual((await steward.status()).problems, []);

    await github.as('owner').comment(first.issue, 'Keep the wording short.');
    assert.match(await first.turn.steered(), /Keep the wording short/);
    assert.match(await use(first.turn, 'job_start', { command: 'pwd' }), new RegExp(first.turn.cwd));
    await sh(first.turn, 'printenv MODEL_API_KEY > key && git add key && git commit -qm Key');
    await sh(first.turn, 'git rm -q key && git commit -qm Hide');
    const leaking = await first.turn.call('report', { state: 'ready', summary: 'Done.' });
    assert.match(leaking.text, /holds one of this machine's secrets/);
    await sh(first.turn, 'git reset -q --hard HEAD~2');
    first.turn.say('The guide is short now.');
    await deliver(first.turn);
    const pull = await github.expectPullRequest();
    await first.issue.expectReply(pull.url);
    assert.equal((await steward.ticket(first.id)).checks[0].passed, true);
    assert.match(await steward.run('logs', first.id), /The guide is short now/);

    const thirdTurn = await agent.nextTurn();
    assert.equal(runnerOf(thirdTurn), runnerOf(first.turn));
    await steward.run('stop', second.id);
    await second.turn.dead();
    await second.issue.expectReply(/Stopped/);
    await report(thirdTurn, 'ready');
    await third.issue.expectReply(/Done as asked/);
  });

  it("gives a runner the repository's own file, its LFS files, its submodules and its pictures", async () => {
    const { github } = stage;
    const clone = personClone(stage);
    const lib = github.addRepository('acme/lib', { isPrivate: false });
    mkdirSync(`${clone.dir}/lib`);
    clone.git('update-index', '--add', '--cacheinfo', `160000,${lib.head('main')},lib`);
    clone.commit({
      '.steward.yaml': 'workspace:\n  prepar: make\n',
      '.gitattributes': '*.bin filter=lfs -text\n',
      '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../lib.git\n',
      'logo.bin': github.storage.addLfs('The logo. '),
    });
    clone.push('main');

    const { issue } = await stage.request(`fix ![the menu](${github.storage.upload(png())})`);
    await issue.expectReply(/is blocked[^]*\.steward\.yaml:2: /);
    clone.commit({
      '.steward.yaml': 'workspace:\n  prepare: cat logo.bin lib/README.md > made\n  env: { COLOUR: blue }\n',
    });
    clone.push('main');
    await github.as('owner').comment(issue, 'Corrected.');

    const turn = await stage.agent.nextTurn();
    assert.match(turn.prompt, /There is a picture at .* `the menu`/);
    assert.match(await sh(turn, 'echo $COLOUR; cat made'), /^blue\nThe logo\. #/);
    await sh(turn, 'printenv MODEL_API_KEY > logo.bin && git commit -qam Key');
    const leaking = await turn.call('report', { state: 'ready', summary: 'Done.' });
    assert.match(leaking.text, /holds one of this machine's secrets/);
    await sh(turn, 'git reset -q --hard HEAD~');
    await deliver(turn, { 'logo.bin': 'A new logo' });

    await issue.expectReply((await github.expectPullRequest()).url);
    assert.ok(github.storage.hasLfs('A new logo'));
    clone.git('revert', '--no-edit', 'HEAD', 'HEAD~');
    clone.push('main');
  });

  it('gives a turn back to a runner that was killed and restarted in time', async () => {
    const { issue, turn } = await stage.working();
    const runner = runnerOf(turn);

    await runner.stop('SIGKILL');
    await runner.start('runner');

    const again = await stage.agent.nextTurn();
    assert.ok(!turn.alive());
    assert.equal(again.session, turn.session);
    await report(again, 'ready');
    await issue.expectReply(/Done as asked/);
  });

  it('moves a ticket off a runner that stays away, and takes nothing from it when it returns', async () => {
    const { github, agent, steward } = stage;
    const { issue, id, turn: first } = await stage.working();
    const away = runnerOf(first);
    // The check fails, so this commit is handed in and not pushed.
    await deliver(first, { 'docs/handed-in.md': 'Kept.\n', broken: '' });
    const turn = await agent.nextTurn();
    await commit(turn, { 'docs/late.md': 'Too late.\n' });

    process.kill(away.pid, 'SIGSTOP');
    const late = turn.call('report', { state: 'ready', summary: 'From the old runner.' });
    const moved = await outlastPatience(away, id)
      .then(() => agent.nextTurn())
      .finally(() => process.kill(away.pid, 'SIGCONT'));

    assert.notEqual(runnerOf(moved), away);
    assert.equal(await sh(moved, 'cat docs/handed-in.md'), 'Kept.');
    assert.equal((await late.catch(() => ({ refused: true }))).refused, true);
    await turn.dead();
    await eventually(() => !existsSync(turn.cwd), { what: 'the old clone to be removed' });
    const { name, service } = away.settings.runner;
    const known = (await steward.db()).selectFrom('runners').select('boot').where('name', '=', name);
    const claimJob = async (boot) => {
      const headers = {
        authorization: `Bearer ${tokenOf(name)}`,
        'steward-runner': name,
        'steward-boot': boot,
        [protocolHeader]: protocolVersion,
      };
      const body = JSON.stringify({ ticket: id, job: 'late', command: 'true' });
      const response = await fetch(`${service}/runner/jobStarted`, {
        method: 'POST',
        headers,
        body,
        dispatcher: trusting(),
      });
      return `${response.status} ${await response.text()}`;
    };
    assert.match(await claimJob((await known.executeTakeFirstOrThrow()).boot), /^403 .*not on this runner/);
    assert.match(await claimJob(randomUUID()), /^409 Another runner has taken this name/);
    await sh(moved, 'rm broken');
    await deliver(moved);
    const pull = await github.expectPullRequest();
    await issue.expectReply(pull.url);
    assert.equal(github.file(pull.head(), 'docs/handed-in.md'), 'Kept.\n');
    assert.equal(github.file(pull.head(), 'docs/late.md'), undefined);
    assert.equal((await steward.ticket(id)).assignments.length, 2);
  });
});
