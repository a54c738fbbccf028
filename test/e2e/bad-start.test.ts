import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { freePort } from '../support/ports.ts';
import { staged } from '../support/stage.ts';
import { merged, Steward } from '../support/steward.ts';
import { temporalProgram } from '../support/temporal.ts';

describe('steward start', () => {
  const stage = staged();

  /** Tries a start that differs from the stage's in one thing, and gives its exit status and its one line. */
  async function refusal(settings, env = {}) {
    const { TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, PATH, HOME, ...usual } = stage.steward.env;
    const own = { panel: { port: await freePort() } };
    const steward = await Steward.create(merged(merged(stage.steward.settings, own), settings), {
      ...{ ...usual, TEMPORAL_CLI: await temporalProgram() },
      ...env,
    });
    try {
      const { code, stdout, stderr } = await steward.cli('start');
      assert.equal(stdout, '');
      assert.match(stderr, /^.+\n$/);
      const commands = execFileSync('ps', ['-ww', '-eo', 'args'], { encoding: 'utf8' }).split('\n');
      assert.deepEqual(
        commands.filter((command) => command.includes(steward.dir)),
        [],
      );
      return `${code} ${stderr}`;
    } finally {
      await steward.close();
    }
  }

  const mistakes = [
    ['a missing token', {}, { GITHUB_TOKEN: undefined }, /^2 .*GITHUB_TOKEN is not set\. Export/],
    ['a rejected token', {}, { GITHUB_TOKEN: 'expired' }, /^2 .*GitHub rejected GITHUB_TOKEN \(401\)\. \w/],
    [
      'an unknown repository',
      { github: { repository: 'acme/dosc' } },
      {},
      /^2 .*acme\/dosc was not found.*Check github\.repository/,
    ],
    ['a wrong setting', { maxWorker: 2 }, {}, /^2 .*steward\.yaml:\d+.*maxWorker.*maxWorkers/],
    [
      'a missing agent',
      { agent: { command: ['no-such-agent'] } },
      {},
      /^1 .*"no-such-agent" was not found\. \w/,
    ],
  ];
  for (const [mistake, settings, env, message] of mistakes) {
    it(`names the fix for ${mistake}`, async () => assert.match(await refusal(settings, env), message));
  }

  for (const section of ['temporal', 'panel']) {
    it(`names ${section}.port when that port is busy`, async () => {
      const port = await freePort();
      const squatter = createServer().listen(port, '127.0.0.1');
      await once(squatter, 'listening');
      try {
        assert.match(
          await refusal({ [section]: { port } }),
          new RegExp(`^1 .*${port}.* is in use.*${section}\\.port`),
        );
      } finally {
        squatter.close();
      }
    });
  }

  it('refuses a second start on one state directory, and the first goes on', async () => {
    const { github, steward } = stage;

    const { code, stderr } = await steward.cli('start');

    assert.match(`${code} ${stderr}`, /^1 .*already running.*Stop that one first.*\n$/);
    await steward.expectDisposition(await github.as('outsider').openIssue('Hello'), 'filtered');
  });

  it('stops cleanly on Ctrl-C, with its agent dead', async () => {
    const { turn } = await stage.working();

    assert.equal(await stage.steward.stop('SIGINT'), 0);

    await turn.dead();
  });
});
