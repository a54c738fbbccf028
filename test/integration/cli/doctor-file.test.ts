import assert from 'node:assert/strict';
import { checkRepositoryFile } from '../../../src/cli/doctor/repository-file.ts';
import { startGitHub } from '../../support/github/index.ts';
import { policy } from '../../unit/domain/samples.ts';
import { connectTo } from '../platforms/github/stage.ts';

describe("the doctor, on a repository's own file", () => {
  let github;
  before(async () => (github = await startGitHub()));
  after(() => github.close());

  async function examine(text: string) {
    await github.as('owner').push('main', { '.steward.yaml': text });
    const operator = { workspace: { timeout: 1000 }, conventions: {}, limits: policy.limits };
    const checking = checkRepositoryFile(await connectTo(github), operator);
    const findings = [];
    for (let next = await checking.next(); ; next = await checking.next()) {
      if (next.done) return { findings: findings.join('\n'), settings: next.value };
      findings.push(`${next.value.state}: ${next.value.message}`);
    }
  }

  it('gives its commands to be tried, and names what is overruled', async () => {
    const { findings, settings } = await examine('workspace: { check: make, timeout: 1h }\n');
    assert.match(findings, /^ok: .*\nwarning: In .steward.yaml, workspace.timeout cannot take effect/);
    assert.equal(settings.workspace.check, 'make');
  });

  it('fails on a fault, with its line', async () => {
    const { findings, settings } = await examine('conventions:\n  labels: [steward]\n');
    assert.deepEqual([findings.slice(0, 24), settings], ['failed: .steward.yaml:2:', undefined]);
  });
});
