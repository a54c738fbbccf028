import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commit, deliver, report, sh } from '../../../support/parts.ts';
import { personClone } from './person-clone.ts';
import { inProcess } from './stage.ts';

const file = (text: string) => ({ '.steward.yaml': text });

describe("a repository's .steward.yaml", () => {
  const open = inProcess({ workspace: { prepare: 'true' } });

  it('sets the build, the branch and tighter limits from its first ticket on, and cannot be changed by one', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const tip = await github.as('owner').push(
      'main',
      file(`workspace: { check: test -f docs/new.md }
conventions: { branch: "bot/{ticket}", signOff: true }
policy: { limits: { protectedPaths: [README.md] } }
`),
    );
    const { issue, id } = await stage.request();
    let turn = await stage.nextTurn();
    assert.match(
      turn.prompt,
      /You commit on `bot\/T-1-\w{4}`[^]*`README.md`, `\/.steward.yaml`[^]*test -f docs\/new.md/,
    );
    await deliver(turn, { ...file(''), 'README.md': 'Mine.\n' });

    turn = await stage.nextTurn();
    assert.match(turn.prompt, /protected paths: `.steward.yaml`, `README.md`/);
    await sh(turn, 'git reset -q --hard origin/main');
    await deliver(turn, { 'docs/new.md': 'New.\n' });

    const pull = await stage.expectPullRequest();
    await issue.expectReply('test -f docs/new.md');
    assert.match(pull.branch, /^bot\/T-1-/);
    assert.match(await sh(turn, 'git log -1'), /Signed-off-by/);
    const { timeline } = await steward.ticket(id);
    assert.ok(
      timeline.some(({ headline }) => headline.endsWith(`under .steward.yaml at ${tip.slice(0, 7)}`)),
    );
  });

  it('stops all work while it is faulty, with its line, so that nothing falls away', async () => {
    const stage = await open();
    const { github } = stage;
    const owner = github.as('owner');
    await owner.push('main', file('workspace:\n  chek: "false"\n'));
    const { issue } = await stage.request();
    await stage.expectReply(
      issue,
      /is blocked[^]*\.steward\.yaml:2: workspace.chek is not a setting. Did you mean check/,
    );

    await owner.push('main', file('workspace:\n  check: "false"\n'));
    await owner.comment(issue, 'Corrected.');
    const turn = await stage.nextTurn();
    await commit(turn);
    await owner.push('main', file('workspace:\n  check: "false"\nlimits:\n  maxLines: 2.000\n'));
    await report(turn, 'ready');
    await stage.expectReply(issue, /is blocked[^]*\.steward\.yaml:4: limits.maxLines is ambiguous/);
    assert.ok(
      !github.requests.some(
        ({ path, login }) => path.endsWith('git-receive-pack') && login === 'steward-bot',
      ),
    );
  });

  it('is refused as a link, when it is huge, and under another name', async () => {
    const stage = await open();
    const { mirror } = stage.control;
    const clone = personClone(stage);
    const faultAfter = async (files) => {
      clone.commit(files);
      clone.push('main');
      await mirror.remoteNames();
      return (await mirror.repositoryFile()).fault;
    };

    symlinkSync('README.md', join(clone.dir, '.steward.yaml'));
    assert.match(await faultAfter({}), /is a link/);
    assert.match(await faultAfter({ '.steward.yaml': null, '.steward.yml': '' }), /Rename it/);
    assert.match(await faultAfter(file('#'.repeat(20_000))), /more than 16 KB/);
    const asked = stage.github.requests.length;
    await stage.restart();
    assert.match((await stage.control.mirror.repositoryFile()).fault, /more than 16 KB/);
    assert.ok(!stage.github.requests.slice(asked).some(({ path }) => path.includes('.git/')));
  });
});
