import assert from 'node:assert/strict';
import { checkPatterns } from '../../../src/cli/doctor/patterns.ts';
import { githubGitConventions, workflowFiles } from '../../../src/platforms/github/conventions.ts';
import { startGitHub } from '../../support/github/index.ts';
import { policy } from '../../unit/domain/samples.ts';

describe("the doctor's look at the protected paths", () => {
  let github;
  before(async () => (github = await startGitHub()));
  after(() => github.close());

  async function findings(protectedPaths, defaultBranch = 'main') {
    const remote = async () => ({
      ...githubGitConventions,
      url: github.cloneUrl,
      token: 'token-steward-bot',
      defaultBranch,
    });
    const found = [];
    for await (const { state, message } of checkPatterns(
      { remote, workflowFiles },
      { ...policy.limits, protectedPaths },
    )) {
      found.push(`${state}: ${message}`);
    }
    return found.join('\n');
  }

  it('names each pattern that matches no file, and no other', async () => {
    assert.match(
      await findings(['docs/**', 'dosc/**', 'install.md', '.github/workflows/**']),
      /^warning: "dosc\/\*\*" in policy.limits.protectedPaths matches no file on main.*$/,
    );
    assert.match(await findings(['docs/**']), /^ok/);
  });

  it('says so when it cannot list the files', async () => {
    assert.match(await findings(['docs/**'], 'none'), /^warning: .* could not be held against/);
  });
});
