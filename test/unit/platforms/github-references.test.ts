import assert from 'node:assert/strict';
import { githubReferences } from '../../../src/platforms/github/references.ts';

const home = 'https://github.com/acme/docs';

describe('references to GitHub', () => {
  it('name a thread', () => {
    for (const reference of ['#12', 'Acme/Docs#12', `${home}/issues/12`, ` ${home}/pull/12/files?w=1#r5 `]) {
      assert.equal(githubReferences.threadAt(reference, ['acme/docs']), 'github:12', reference);
    }
    assert.equal(
      githubReferences.threadAt(`${home}/commit/${'a'.repeat(40)}`),
      `github:commit-${'a'.repeat(40)}`,
    );
  });

  it('name none in another repository, or in other words', () => {
    for (const reference of [
      'T-12',
      '',
      home,
      `${home}/issues/12x`,
      'acme/other#12',
      `${home}-two/issues/12`,
    ]) {
      assert.equal(githubReferences.threadAt(reference, ['acme/docs']), undefined, reference);
    }
  });

  it('name none on another host', () => {
    const at = (reference) =>
      githubReferences.threadAtHome(reference, { host: 'github.com', names: ['acme/docs'] });
    for (const own of [
      '#12',
      'acme/docs#12',
      `${home}/pull/12`,
      'https://WWW.github.com/acme/docs/issues/12',
    ])
      assert.equal(at(own), 'github:12', own);
    for (const host of ['git.example', 'github.com.example', 'github.com:8443'])
      assert.equal(at(`https://${host}/acme/docs/issues/12`), undefined, host);
  });

  it('have one form for each message', () => {
    const forms = [
      [`${home}/issues/12`, `${home}/pull/12/#issue-99`, 'https://GitHub.com/Acme/handbook/issues/12?x=1'],
      [`${home}/pull/12#issuecomment-5`, `${home}/issues/12?x=1#issuecomment-5`],
      [`${home}/pull/12#discussion_r5`, `${home}/pull/12/files#r5`],
    ].map((urls) => [...new Set(urls.map((url) => githubReferences.triggerUrl(url)))]);
    assert.deepEqual(
      forms.map(({ length }) => length),
      [1, 1, 1],
    );
    assert.equal(new Set(forms.flat()).size, 3);
  });
});
