import assert from 'node:assert/strict';
import { repositoriesCalled, repositoriesIn, soleWord } from '../../../src/intake/repository-names.ts';

const known = [
  { forge: 'github', name: 'acme/docs', formerNames: ['acme/manual'] },
  { forge: 'github', name: 'acme/docs.rs', formerNames: [] },
  { forge: 'github', name: 'acme/site', formerNames: [] },
  { forge: 'gitea', name: 'acme/site', formerNames: [] },
];
const shown = (found) => found.map(({ forge, name }) => `${forge}:${name}`).join(' ');

describe("a repository's name in a message", () => {
  for (const [text, expected] of [
    ['Fix the typo in Acme/Docs.', 'github:acme/docs'],
    ['see acme/docs#12, (acme/docs.rs)', 'github:acme/docs github:acme/docs.rs'],
    ['请修复`acme/docs`的错字', 'github:acme/docs'],
    ['https://github.com/acme/docs/issues/7', 'github:acme/docs'],
    ['git@github.com:acme/docs.git', 'github:acme/docs'],
    ['in acme/manual', 'github:acme/docs'],
    ['in acme/site', 'github:acme/site gitea:acme/site'],
    ['in gitea:acme/site', 'gitea:acme/site'],
    ['the docs, notacme/docs and acme/docs-old', ''],
  ]) {
    it(`is read from ${JSON.stringify(text)}`, () =>
      assert.equal(shown(repositoriesIn(text, known)), expected));
  }

  it('needs no owner where it is all that an answer says', () => {
    const answers = ['@steward Docs.', 'in `docs`, please', '**acme/docs**', 'not docs', '@steward', 'doc'];
    assert.deepEqual(
      answers.map((text) => shown(repositoriesCalled(soleWord(text, ['steward']) ?? '', known))),
      ['github:acme/docs', 'github:acme/docs', 'github:acme/docs', '', '', ''],
    );
  });
});
