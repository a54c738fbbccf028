import assert from 'node:assert/strict';
import { checkLabels } from '../../../src/cli/doctor/labels.ts';
import { parseSettings } from '../../../src/config/index.ts';
import { settableLabels } from '../../../src/policy/labels.ts';

describe('the labels that a model may set', () => {
  const existing = ['Bug', 'bug/minor', 'area/api/v2', 'good first issue', 'P1', 'why?', 'aba', 'Steward'];
  const settable = (...labels: string[]) => settableLabels({ labels }, existing, 'steward');

  it('match by whole name in any case, with * for any text', () => {
    assert.deepEqual(settable(), []);
    assert.deepEqual(settable('bug', 'area/*', 'wh?', 'ab*ba'), ['Bug', 'area/api/v2']);
    assert.deepEqual(settable('good*issue', 'p{1,2}', 'why?'), ['good first issue', 'P1', 'why?']);
  });

  it('leave out exceptions, and always the trigger label', () => {
    assert.deepEqual(settable('*', 'steward', '!*/*', '!*o*'), ['Bug', 'P1', 'why?', 'aba']);
  });

  it('are absent from a policy that names none, and a list without brackets is refused', () => {
    const policyOf = (line: string) =>
      parseSettings(
        'steward.yaml',
        `github: { repository: a/b }\nagent: { use: custom, command: [x] }\npolicy:\n  allow: [alice]\n  ${line}\n`,
      ).policy;
    assert.ok(!('labels' in policyOf('')));
    assert.deepEqual(policyOf('labels: bug').labels, ['bug']);
    assert.throws(() => policyOf('labels: bug, docs'), /read as one label/);
  });

  it("are held against the repository's by the doctor", async () => {
    const forge = { labels: async () => existing, triggerLabel: 'steward' };
    const said = [];
    for await (const { message } of checkLabels(forge, ['bug', 'bgu', 'steward'])) said.push(message);
    assert.match(said.join('\n'), /^"bgu" .* matches no label.*\n"steward" .* never sets/);
  });
});
