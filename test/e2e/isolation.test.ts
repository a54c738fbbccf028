import assert from 'node:assert/strict';
import { eventually } from '../support/eventually.ts';
import { accept, commit, sh } from '../support/parts.ts';
import { needsSandbox } from '../support/sandbox.ts';
import { staged } from '../support/stage.ts';

const secret = 'orchid-7431';

describe('a service with a private repository beside another', () => {
  before(function () {
    needsSandbox(this);
  });
  const stage = staged({
    repositories: ['acme/vault'],
    settings: {
      workspace: { env: { COMMON: 'all', OWN: 'none' } },
      repositories: { 'acme/vault': { workspace: { env: { OWN: 'vault' } } } },
    },
    async prepare({ github, steward, agent }) {
      await github
        .in('acme/vault')
        .as('owner')
        .push('main', { 'launch.md': `${secret}\n` });
      // The worst that an operator can do: the mount holds the state directory.
      await steward.configure({ agent: { mounts: [...agent.settings.mounts, steward.dir] } });
    },
  });

  /** The files in which an agent finds it, and `history` if its clone's objects hold it. */
  async function findings(turn) {
    const places = `${stage.steward.dir} /tmp "$HOME" "$TMPDIR" .`;
    // A clone's own packs lie in it and in the history beside it, and git looks through both.
    const notOwn = `-not -path "*$PWD/*" -not -path './*' -not -path "$(dirname "$PWD")/history/*"`;
    const files = `grep -rlsF ${secret} ${places}; find ${places} -name '*.pack' ${notOwn}`;
    const history = `git cat-file --batch-all-objects --batch | grep -aqF ${secret} && echo history`;
    return (await turn.sh(`(${files}; ${history}) 2>/dev/null`)).output;
  }

  it("keeps its secret from the other's router and worker, whose requests the operator can aim and list", async () => {
    const { github, steward, agent } = stage;
    const routers = [];
    agent.onEval(async (turn) => {
      routers.push({ prompt: turn.prompt, tools: await turn.tools(), found: await findings(turn) });
      await accept(turn, routers.length === 1 ? { title: `Launch ${secret}` } : {});
    });
    const theirs = await stage.working(`launch ${secret}`, 'owner', github.in('acme/vault'));
    await commit(theirs.turn, { 'plan.md': secret });
    await sh(theirs.turn, `echo ${secret} | tee "$HOME/note" > "$TMPDIR/note"`);
    assert.match(routers[0].found, /launch\.md[^]*history/);
    assert.match(await findings(theirs.turn), /home\/note[^]*history/);

    const question = await steward.run('ask', 'Fix the typo');
    const [, thread] = /Which repository is this for\? Run `steward reply (\S+) NAME`/.exec(question);
    assert.match(await steward.run('reply', thread, 'docs'), /steward show T-2/);
    const worker = await agent.nextTurn();

    assert.deepEqual(
      routers.map(({ tools }) => tools.join()),
      ['decide,read,search', 'decide', 'decide,read,search'],
    );
    for (const { prompt, found } of [
      ...routers.slice(1),
      { prompt: worker.prompt, found: await findings(worker) },
    ])
      assert.deepEqual([prompt.includes(secret), found], [false, '']);

    const variablesOf = async (turn) => (await turn.sh('echo $COMMON $OWN')).output.trim();
    assert.deepEqual([await variablesOf(theirs.turn), await variablesOf(worker)], ['all vault', 'all none']);

    const [all, one] = await Promise.all([
      steward.run('status'),
      steward.run('status', '--json', '--repository', 'acme/v*'),
    ]);
    assert.match(all, /T-1 +working +acme\/vault +Launch.*\n +T-2 +working +acme\/docs /);
    assert.deepEqual(
      JSON.parse(one).tickets.map(({ id, repository }) => [id, repository]),
      [['T-1', 'acme/vault']],
    );
    const { workflow } = await stage.temporal();
    await eventually(async () => (await workflow.count("StewardRepository = 'acme/vault'")).count === 1);

    await steward.run('stop', 'T-2');
    await steward.run('stop', 'acme/vault#1');
    await theirs.issue.expectReply('Stopped T-1');
  });
});
