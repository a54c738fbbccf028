import assert from 'node:assert/strict';
import { type MergeCase, mergeRefusal } from '../../../src/policy/merge-rule.ts';
import type { MergeRule } from '../../../src/policy/policy.ts';
import { policy } from '../domain/samples.ts';

const approval = { allowed: true, verdict: 'approved', commit: 'c2', ofEarlierBase: false } as const;
const fit: MergeCase = {
  mandateAllows: true,
  open: true,
  head: 'c2',
  changedLines: 199,
  ci: 'passed',
  reviews: [approval],
};

describe('the merge rule', () => {
  it('lets Steward merge when every condition holds', () => {
    assert.equal(mergeRefusal(fit, policy.merge), undefined);
  });

  const oldRequest = { ...approval, verdict: 'changesRequested', commit: 'c1' } as const;
  const missing: [string, RegExp, Partial<MergeCase>, Partial<MergeRule>?][] = [
    ['merge.auto is off', /left to people/, {}, { auto: false }],
    ['the mandate forbids it', /mandate/, { mandateAllows: false }],
    ['the pull request is closed', /not open/, { open: false }],
    ['it changes 200 lines', /fewer than 200/, { changedLines: 200 }],
    ['nobody approved', /0 of 1 approvals/, { reviews: [] }],
    ['one of two approved', /1 of 2 approvals/, {}, { approvals: 2 }],
    ['an outsider approved', /0 of 1/, { reviews: [{ ...approval, allowed: false }] }],
    ['the approval is of an older head', /0 of 1/, { head: 'c3' }],
    ['a change request stands, of any commit', /change request/, { reviews: [approval, oldRequest] }],
    [
      'the approval is of an earlier base',
      /0 of 1.*base changed/,
      { reviews: [{ ...approval, ofEarlierBase: true }] },
    ],
    ['CI passed on an earlier base', /since its base changed/, { ci: 'outdated' }],
    ['the merge queue threw it out', /removed from the merge queue/, { queue: 'removed' }],
    ['CI failed', /CI has not passed/, { ci: 'failed' }],
    ['CI is pending', /CI has not passed/, { ci: 'pending' }],
    ['there is no CI', /CI has not passed/, { ci: 'none' }],
  ];
  for (const [what, words, change, rule] of missing) {
    it(`refuses when ${what}`, () => {
      assert.match(mergeRefusal({ ...fit, ...change }, { ...policy.merge, ...rule }) ?? '', words);
    });
  }
});
