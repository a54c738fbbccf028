import assert from 'node:assert/strict';
import type { Mandate } from '../../../src/domain/mandate.ts';
import type { Standing } from '../../../src/domain/person.ts';
import { workflowFiles } from '../../../src/platforms/github/conventions.ts';
import { changesFor, mandateLapse } from '../../../src/policy/mandate.ts';
import type { Policy } from '../../../src/policy/policy.ts';
import { mandate as asked, policy } from '../domain/samples.ts';

const [typos, links] = policy.rules;
const unasked: Mandate = {
  ...asked,
  strength: 'inferred',
  candidate: { kind: 'message', scope: 'issues', addressed: false },
  rules: [typos],
};

describe('a mandate under a new policy', () => {
  const lapse = (mandate: Mandate, change: Partial<Policy>, standing: Standing = 'allowed') =>
    mandateLapse(mandate, standing, { ...policy, ...change }) ?? 'stands';
  const notices = (mandate: Mandate, change: Partial<Policy>, standing: Standing = 'allowed') =>
    changesFor(
      mandate,
      { policy, standing: 'allowed' },
      { policy: { ...policy, ...change }, standing },
      workflowFiles,
    );

  it('stands, if explicit, in any mode and without rules', () => {
    assert.equal(lapse(asked, { mode: 'off', rules: [] }), 'stands');
  });

  it('lapses when the gate would ignore its request, or only infer it', () => {
    const row = { ...policy.admission.messages.issues, othersAddressed: 'inferred' } as const;
    assert.match(lapse(asked, {}, 'outsider'), /no longer admits/);
    assert.match(
      lapse(asked, { admission: { ci: 'ignore', messages: { issues: row } } }, 'outsider'),
      /as explicit/,
    );
  });

  it('still needs auto and its own rule, if inferred', () => {
    assert.equal(lapse(unasked, { rules: [{ ...typos, instruction: 'Reworded.' }] }), 'stands');
    assert.match(lapse(unasked, { mode: 'observe' }), /mode is now observe/);
    assert.match(lapse(unasked, { rules: [links, { ...typos, enabled: false }] }), /no longer enabled/);
  });

  it('gets no notice of what does not affect it', () => {
    assert.deepEqual(notices(asked, { mode: 'off', rules: [], bots: [], allow: ['owner', 'writer'] }), []);
    assert.deepEqual(notices(unasked, { rules: [typos] }), []);
  });

  it('gets a notice when its rule changes or goes', () => {
    const reworded = notices(unasked, { rules: [{ ...typos, instruction: 'Only in the README.' }] });
    assert.deepEqual(reworded, ['The rule typos now says: Only in the README.']);
    assert.ok(notices(unasked, { rules: [links] }).includes('The rule typos is no longer enabled.'));
  });

  it('gets a notice when a limit changes', () => {
    assert.deepEqual(
      notices(asked, { limits: { protectedPaths: ['deploy'], maxFiles: 5, maxLines: 2000 } }),
      [
        'The limit protectedPaths changed from .github/workflows/** to .github/workflows/**, deploy.',
        'The limit maxFiles changed from 100 to 5.',
      ],
    );
  });

  it('gets one notice when its requester is removed, and none at later changes', () => {
    const removed = { policy, standing: 'outsider' } as const;
    assert.match(notices(asked, {}, 'outsider').join(), /no longer admits/);
    assert.deepEqual(
      changesFor(asked, removed, { ...removed, policy: { ...policy, bots: [] } }, workflowFiles),
      [],
    );
  });
});
