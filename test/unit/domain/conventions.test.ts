import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';
import { settingsForRepository } from '../../../src/config/overrides.ts';
import { branchName, defaultConventions, ticketOfBranch } from '../../../src/domain/conventions.ts';

const settings = (more: string) =>
  parseSettings(
    '/team/steward.yaml',
    `github: { repository: acme/docs }\nagent: { use: custom, command: [x] }\npolicy: { allow: [owner] }\n${more}`,
  );

describe("a branch's name", () => {
  const names = [
    [defaultConventions.branch, 'Fix the docs', 'steward/T-12-fix-the-docs-ab12'],
    [defaultConventions.branch, '修复文档', 'steward/T-12-ab12'],
    ['{slug}/{ticket}', '修复文档', 'T-12-ab12'],
    ['PROJECT-7/{ticket}/{slug}', '', 'PROJECT-7/T-12/ab12'],
    ['fix/{slug}', 'Undo T-3', 'fix/undo-t-3-T-12-ab12'],
  ];
  for (const [pattern, title, name] of names) {
    it(`is ${name} by ${pattern}, and names its ticket to its own installation alone`, () => {
      assert.equal(branchName(pattern, 'T-12', title, 'ab12cd34'), name);
      const ticketOf = (branch, installation = 'ab12cd34', fork = false) =>
        ticketOfBranch({ branch, fork }, installation);
      assert.deepEqual([ticketOf(name), ticketOf(`${name}-2`)], ['T-12', 'T-12']);
      assert.deepEqual(
        [ticketOf(name, 'ffff0000'), ticketOf(name, 'ab12cd34', true), ticketOf(`revert-4-${name}`)],
        [undefined, undefined, undefined],
      );
    });
  }
});

describe('the conventions in the settings', () => {
  it("hold only what is written, and a repository's override adds to them", () => {
    const read = settings(
      'conventions:\n  draft: yes\n  labels:\n  reviewers: ["@Alice", team:acme/core]\nrepositories:\n  acme/docs:\n    conventions: { labels: 2024 }',
    );
    const written = { draft: true, reviewers: ['alice', 'acme/core'] };
    assert.deepEqual(read.conventions, written);
    const own = settingsForRepository(read, { forge: 'github', name: 'acme/docs', formerNames: [] });
    assert.deepEqual(own.conventions, { ...written, labels: ['2024'] });
  });

  const faults = {
    'branch: "bot/{title}"': /conventions\.branch.*only placeholders are/,
    'branch: "my bot/{ticket}"': /as git allows them/,
    'branch: "a.lock/{ticket}"': /as git allows them/,
    'branch: "{ticket}{slug}"': /could not be read back/,
    'reviewers: ["alice bob"]': /conventions\.reviewers.*Give a login/,
  };
  for (const [line, message] of Object.entries(faults)) {
    it(`refuse ${line}`, () => assert.throws(() => settings(`conventions:\n  ${line}`), message));
  }
});
