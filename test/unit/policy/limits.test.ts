import assert from 'node:assert/strict';
import { workflowFiles } from '../../../src/platforms/github/conventions.ts';
import { findBreaches } from '../../../src/policy/limits.ts';
import { policy } from '../domain/samples.ts';

const { limits } = policy;
const commit = (...paths: string[]) => ({ commit: 'abcdef0123', paths, showsSecret: false });
const change = (...commits: ReturnType<typeof commit>[]) => ({ commits, files: 1, lines: 1 });
const workflow = '.github/workflows/ci.yml';

describe('the limits', () => {
  it('protect the workflow files that the forge names, until an exception names their directory', () => {
    const isRefused = (...protectedPaths) =>
      findBreaches(change(commit('.ci/jobs/test.yml')), { ...limits, protectedPaths }, [], ['.ci/jobs/**'])
        .length > 0;
    assert.deepEqual(
      [
        isRefused(),
        isRefused('!*.yml'),
        isRefused('!.ci/jobs*'),
        isRefused('!.ci/jobs'),
        isRefused('!.ci/jobs/*.yml'),
      ],
      [true, true, true, false, false],
    );
  });

  it("hold for every commit, and the mandate's paths do not unprotect a path", () => {
    const breaches = findBreaches(
      change(commit(workflow), commit('.github/CODEOWNERS')),
      limits,
      ['.github'],
      workflowFiles,
    );
    assert.deepEqual(breaches, [`Commit abcdef0 touches protected paths: \`${workflow}\`.`]);
  });

  it('protect a path however it is spelt', () => {
    for (const path of ['.GitHub/Workflows/ci.yml', '.github/workflows/.a/b\nc.yml', '.github/workflows']) {
      assert.equal(findBreaches(change(commit(path)), limits, [], workflowFiles).length, 1, path);
    }
  });

  const guarded = (protectedPaths: string[], ...paths: string[]) =>
    paths.filter(
      (path) =>
        findBreaches(change(commit(path)), { ...limits, protectedPaths }, [], workflowFiles).length > 0,
    );

  it('protect workflow files whatever is listed, unless they are lifted by name', () => {
    for (const listed of [[], ['deploy/**'], ['!*.yml'], ['!.github/**'], ['!**']]) {
      assert.deepEqual(guarded(listed, workflow, 'README.md'), [workflow], String(listed));
    }
    const docs = '.github/workflows/docs.yml';
    assert.deepEqual(guarded(['!.github/workflows/**'], workflow, docs), []);
    assert.deepEqual(guarded([`!${docs}`], workflow, docs), [workflow]);
    assert.deepEqual(guarded(['deploy', '!deploy/*.md'], 'deploy/a.sh', 'deploy/a.md'), ['deploy/a.sh']);
  });

  it('guard a name without a slash in every directory, and grant it only at the root', () => {
    const paths = ['a.pem', 'certs/a.pem', 'certs/.old/A.PEM', 'certs/a.pem.md'];
    for (const pattern of ['*.pem', '*.{key,pem}', 'a.pem']) {
      assert.deepEqual(guarded([pattern], ...paths), paths.slice(0, 3), pattern);
      assert.match(
        findBreaches(change(commit(...paths)), limits, [pattern], workflowFiles)[0],
        /touches `certs\/a.pem`, /,
      );
    }
    assert.deepEqual(guarded(['/*.pem'], ...paths), ['a.pem']);
    assert.deepEqual(guarded(['#notes'], 'a/#notes', 'notes'), ['a/#notes']);
  });

  it('refuse a path that is too long or too deep to be matched', () => {
    for (const path of ['a'.repeat(1e6), `${'a/'.repeat(100)}a`]) {
      assert.match(
        findBreaches(change(commit(path)), limits, [], workflowFiles)[0],
        /more than 4096 characters or 100 levels/,
      );
    }
  });

  const patterns = [
    ['docs', 'docs/a/b.md', 'docs-old/b.md'],
    ['./docs/', 'docs/.b.md', 'src/docs/b.md'],
    ['/docs/*.md', 'docs/b.md', 'docs/b.ts'],
    ['**/*.{md,txt}', 'README.md', 'a/b.ts'],
    ['@(docs|site)/**', 'site/b.md', 'src/b.md'],
    ['app/(admin)/**', 'app/(admin)/page.tsx', 'app/admin/page.tsx'],
    ['app/[id]', 'app/[id]/page.tsx', 'app/page.tsx'],
    ['cafe\u0301', 'caf\u00E9/menu.md', 'cafe/menu.md'],
  ];
  for (const [pattern, inside, outside] of patterns) {
    it(`read ${pattern} as covering ${inside} and not ${outside}`, () => {
      const count = (path: string) => [
        findBreaches(change(commit(path)), limits, [pattern], workflowFiles).length,
        findBreaches(change(commit(path)), { ...limits, protectedPaths: [pattern] }, [], workflowFiles)
          .length,
      ];
      assert.deepEqual(
        [count(inside), count(outside)],
        [
          [0, 1],
          [1, 0],
        ],
      );
    });
  }

  it('name no path of a commit that holds a secret, since the path may be it', () => {
    const leaky = change({ ...commit('token-value.txt'), showsSecret: true });
    assert.deepEqual(findBreaches(leaky, limits, ['docs'], workflowFiles), [
      'Commit abcdef0 holds a secret.',
    ]);
  });

  it('keep their words short for a huge change', () => {
    const wide = commit(...Array.from({ length: 500 }, (_, index) => `src/${index}.ts`));
    const breaches = findBreaches(
      change(...Array.from({ length: 50 }, () => wide)),
      limits,
      ['docs'],
      workflowFiles,
    );
    assert.equal(breaches.length, 10);
    assert.match(breaches[0], /and 490 more, outside `docs`/);
  });
});
