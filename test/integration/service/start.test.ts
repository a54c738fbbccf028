import assert from 'node:assert/strict';
import { pino } from 'pino';
import { assembled } from '../../../src/service/closers.ts';
import { startService } from '../../../src/service/start.ts';
import { startGitHub } from '../../support/github/index.ts';
import { merged, Steward } from '../../support/steward.ts';
import { never } from '../git/remote.ts';

describe('a start of the service', () => {
  let github, steward;
  before(async () => (github = await startGitHub()));
  afterEach(() => steward.close());
  after(() => github.close());

  const mistakes = [
    ['a missing token', {}, { GITHUB_TOKEN: undefined }, /^settings: .*GITHUB_TOKEN is not set\. Export.*$/],
    [
      'a rejected token',
      {},
      { GITHUB_TOKEN: 'expired' },
      /^settings: .*GitHub rejected GITHUB_TOKEN \(401\)\. \w.*$/,
    ],
    [
      'an unknown repository',
      { github: { repository: 'acme/dosc' } },
      {},
      /^settings: .*acme\/dosc was not found.*Check github\.repository.*$/,
    ],
    ['a wrong setting', { maxWorker: 2 }, {}, /^settings: .*steward\.yaml:\d+.*maxWorker.*maxWorkers.*$/],
    [
      'a missing agent',
      { agent: { command: ['no-such-agent'] } },
      {},
      /^machine: .*"no-such-agent" was not found\. \w.*$/,
    ],
  ];
  for (const [mistake, settings, env, line] of mistakes) {
    it(`names the fix for ${mistake} in one line`, async () => {
      const usual = {
        github: { repository: github.repository, apiUrl: github.url },
        agent: { use: 'custom', command: ['git'], sandbox: 'none' },
        policy: { allow: ['owner'] },
      };
      steward = await Steward.create(merged(usual, settings), { GITHUB_TOKEN: 'token-steward-bot', ...env });
      const options = { file: steward.file, env: steward.env, log: pino({ level: 'silent' }), signal: never };

      const starting = assembled(options.log, (closers) => startService(options, closers));

      await assert.rejects(
        starting,
        ({ about, message }) => assert.match(`${about}: ${message}`, line) ?? true,
      );
    });
  }
});
