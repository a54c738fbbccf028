import assert from 'node:assert/strict';
import {
  type Assessment,
  type Proposal,
  ruleOn,
  type Situation,
  type TicketInView,
} from '../../../src/policy/decision.ts';
import { policy } from '../domain/samples.ts';

const [typos, links, upgrades] = policy.rules.map(({ id }) => ({
  id,
  matched: id === 'typos',
  reason: 'Seen.',
}));
const assessment: Assessment = {
  rules: [links, typos],
  evidence: 'please fix it',
  targetSettled: true,
  designPending: false,
};
const ticket: TicketInView = { id: 'T-1', open: true, withdrawn: false, returnedThis: false };
const fields = {
  reason: 'Asked.',
  title: 'Fix',
  scope: 'The typo.',
  acknowledgement: 'Will do.',
  reply: 'Hello.',
};

function ruling(proposal: Partial<Proposal>, situation: Partial<Situation> = {}) {
  const said = ['It says "instal",\r\nplease\r\nfix it.', 'Agreed.'];
  return ruleOn(
    { decision: 'accept', ...fields, ticket: 't-1', assessment, ...proposal },
    { strength: 'explicit', held: false, policy, said, tickets: [ticket], ...situation },
  );
}

function decided(...given: Parameters<typeof ruling>) {
  const result = ruling(...given);
  assert.ok('decision' in result, JSON.stringify(result));
  return result.decision;
}

function refusal(...given: Parameters<typeof ruling>) {
  const result = ruling(...given);
  assert.ok('refusal' in result, JSON.stringify(result));
  return result.refusal;
}

describe('a decision', () => {
  const all = ['accept', 'ignore', 'answer', 'stop', 'attach', 'extend'] as const;
  const table = [
    ['explicit', false, all],
    ['inferred', false, ['accept', 'ignore']],
    ['explicit', true, ['ignore', 'stop']],
    ['inferred', true, ['ignore']],
  ] as const;
  for (const [strength, held, permitted] of table) {
    it(`on an ${strength}${held ? ', held' : ''} message is only ${permitted.join(', ')}`, () => {
      assert.deepEqual(
        all.filter((decision) => 'decision' in ruling({ decision }, { strength, held })),
        permitted,
      );
    });
  }

  it('to ignore leaves a reply only for an explicit request that no ticket holds', () => {
    const replies = [{}, { strength: 'inferred' } as const, { held: true }].map((situation) => {
      const decision = decided({ decision: 'ignore' }, situation);
      return decision.kind === 'ignore' && decision.reply;
    });
    assert.deepEqual(replies, ['Hello.', undefined, undefined]);
  });

  it('is refused without its fields, or with paths that lead elsewhere', () => {
    assert.match(refusal({ scope: undefined }), /needs `title`, `scope`/);
    assert.match(refusal({ decision: 'extend', title: undefined }), /needs `title`/);
    assert.match(refusal({ decision: 'answer', reply: undefined }), /needs `reply`/);
    for (const path of ['!docs/**', 'docs/../src'])
      assert.match(refusal({ paths: [path] }), /without `!` or `..`/);
    assert.match(refusal({ paths: ['{a,b}'.repeat(30)] }), /more than 100 patterns/);
    assert.match(refusal({ paths: Array(51).fill('{a,b}') }), /more than 100 globs/);
  });

  describe('about a ticket', () => {
    const about = (change: Partial<TicketInView>) => ({ tickets: [{ ...ticket, ...change }] });

    it('must name one that is in view', () => {
      for (const named of ['T-9', undefined])
        assert.match(refusal({ decision: 'stop', ticket: named }), /names: T-1/);
    });

    it('stops no ended ticket, and gives nothing to a withdrawn one', () => {
      assert.match(refusal({ decision: 'stop' }, about({ open: false })), /has ended/);
      for (const decision of ['attach', 'extend'] as const) {
        assert.match(refusal({ decision }, about({ open: false, withdrawn: true })), /withdrawn/);
      }
    });

    it('may extend, but not attach to, one that returned the message or cannot resume', () => {
      for (const situation of [
        about({ returnedThis: true }),
        about({ open: false, lapse: 'Not allowed.' }),
      ]) {
        assert.match(refusal({ decision: 'attach' }, situation), /Extend it/);
        assert.equal(decided({ decision: 'extend' }, situation).kind, 'extend');
      }
    });

    it('may attach to an open one whatever the policy has become', () => {
      assert.equal(decided({ decision: 'attach' }, about({ lapse: 'Not allowed.' })).kind, 'attach');
    });
  });

  describe('on unasked work', () => {
    const inferred = { strength: 'inferred' } as const;

    it('grants the matched rules in auto, on a quote that differs only in white space', () => {
      const decision = decided({}, inferred);
      assert.deepEqual(decision.kind === 'accept' && decision.grant.rules, [policy.rules[0]]);
    });

    it('is only recorded as "would accept" in observe', () => {
      const decision = decided({}, { ...inferred, policy: { ...policy, mode: 'observe' } });
      assert.deepEqual(decision, { kind: 'ignore', reason: 'Asked.', assessment, wouldAccept: true });
    });

    it('needs an assessment, which an explicit request does not', () => {
      assert.match(refusal({ assessment: undefined }, inferred), /needs an `assessment`/);
      assert.equal(decided({ assessment: undefined }).kind, 'accept');
    });

    const malformed: [string, Partial<Assessment>, RegExp][] = [
      ['a rule skipped', { rules: [typos] }, /exactly once.*typos, links/],
      ['a rule judged twice', { rules: [typos, typos] }, /exactly once/],
      ['a disabled rule judged', { rules: [typos, links, upgrades] }, /no other/],
      ['invented evidence', { evidence: 'please rewrite it' }, /not in the thread/],
      ['evidence stitched from two posts', { evidence: 'fix it. Agreed.' }, /not in the thread/],
    ];
    for (const [what, change, words] of malformed) {
      it(`is refused for ${what}`, () => {
        assert.match(refusal({ assessment: { ...assessment, ...change } }, inferred), words);
      });
    }

    const unmet: [Partial<Assessment>, string][] = [
      [{ rules: [links, { ...typos, matched: false }] }, 'No rule matched.'],
      [{ evidence: ' ' }, 'Nothing shows an intent to implement it.'],
      [{ targetSettled: false }, 'The target is not settled.'],
      [{ designPending: true }, 'A design decision is pending.'],
    ];
    for (const [change, reason] of unmet) {
      it(`becomes an ignore: ${reason}`, () => {
        const given = { ...assessment, ...change };
        assert.deepEqual(decided({ assessment: given }, inferred), {
          kind: 'ignore',
          reason,
          assessment: given,
        });
      });
    }
  });
});
