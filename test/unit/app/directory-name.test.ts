import assert from 'node:assert/strict';
import { checkoutDirectoryName } from '../../../src/app/turns/directory-name.ts';
import { answers } from '../../../src/http/runners/wire.ts';

describe("a repository's directory", () => {
  it('has a name that a runner takes, on each forge', () => {
    const forges = [
      { name: 'github', repositoryId: '4711' },
      { name: 'gitea', repositoryId: 'gitea 1 1799062109' },
    ];

    const names = forges.map((forge) =>
      answers.terms.shape.repository.parse(checkoutDirectoryName({ forge })),
    );

    assert.deepEqual(names, ['github-4711', 'gitea-gitea-1-1799062109']);
  });
});
