import assert from 'node:assert/strict';
import { startBatch } from '../../../../src/app/commands/batches.ts';
import { batchDetail } from '../../../../src/app/queries/batches.ts';
import { deliver } from '../../../support/parts.ts';
import { onGitea } from './gitea-stage.ts';

describe('a batch on a real Gitea', function () {
  // The story takes seconds. The limit is for a machine that is busy with much else.
  this.timeout(300_000);
  const others = ['acme/lib-a', 'acme/lib-b', 'acme/lib-c', 'acme/lib-d'];
  const stage = onGitea({}, others);

  it('changes five repositories, each with one pull request', async () => {
    const names = [stage.gitea.repository, ...others];
    await startBatch(stage.operator, { pattern: 'acme/*', text: 'Add a CODEOWNERS file.' });

    for (let left = names.length; left > 0; left--) {
      const turn = await stage.nextTurn();
      await deliver(turn, { CODEOWNERS: `# ${(await stage.steward.ticket(turn.id.ticket)).repository}\n` });
    }
    await stage.settle();

    const { state, members } = await batchDetail(await stage.steward.db(), 'B-1');
    assert.deepEqual([state, members.map(({ repository }) => repository)], ['finished', names]);
    for (const { repository, pullRequest } of members) {
      const pulls = await stage.gitea.in(repository).get('pulls?state=all');
      assert.deepEqual(
        pulls.map(({ html_url }) => html_url),
        [pullRequest],
      );
      assert.equal(
        await stage.gitea.in(repository).file(pulls[0].head.sha, 'CODEOWNERS'),
        `# ${repository}\n`,
      );
    }
  });
});
