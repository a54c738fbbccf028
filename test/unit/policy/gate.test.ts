import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Standing } from '../../../src/domain/person.ts';
import type { Trigger } from '../../../src/domain/trigger.ts';
import { botNameVariants } from '../../../src/platforms/conventions.ts';
import { classifyCandidate, gate, machineStanding } from '../../../src/policy/gate.ts';
import type { AdmissionRow, Policy } from '../../../src/policy/policy.ts';
import {
  conflict,
  greenCi,
  helper,
  mention,
  message,
  outsider,
  policy,
  pullIs,
  redCi,
  unlistedBot,
} from '../domain/samples.ts';

const modes = ['off', 'observe', 'auto'] as const;
const standings = ['allowed', 'outsider', 'bot', 'nobody'] as const;
const twoWays = ['ignore', 'inferred'] as const;
const everyRow: AdmissionRow[] = twoWays.flatMap((allowedUnaddressed) =>
  twoWays.flatMap((othersUnaddressed) =>
    ([...twoWays, 'explicit'] as const).map((othersAddressed) => ({
      allowedUnaddressed,
      othersAddressed,
      othersUnaddressed,
    })),
  ),
);

const withRow = (scope: string, row: AdmissionRow, change: Partial<Policy> = {}): Policy => ({
  ...policy,
  admission: { ...policy.admission, messages: { ...policy.admission.messages, [scope]: row } },
  ...change,
});

function strengthOf(trigger: Trigger, standing: Standing, under = policy, returned = false) {
  const candidate = classifyCandidate(trigger, standing, returned);
  return (candidate && gate(candidate, standing, under).strength) ?? 'ignore';
}

const tableOf = (scope: string, under: Policy) =>
  standings.map((standing) =>
    [mention({ scope }), message({ scope })].map((said) => strengthOf(said, standing, under)),
  );

describe('the gate', () => {
  for (const mode of modes) {
    for (const rulesEnabled of [true, false]) {
      const rules = policy.rules.map((rule) => ({ ...rule, enabled: rulesEnabled }));
      const given = (cell: string) =>
        cell === 'inferred' && (mode === 'off' || !rulesEnabled) ? 'ignore' : cell;

      it(`follows its whole table in mode ${mode} with ${rulesEnabled ? 'rules' : 'no rule'} enabled`, () => {
        for (const scope of ['issues', 'pullRequests', 'comments', 'chat:team']) {
          for (const row of everyRow) {
            const expected = [
              ['explicit', row.allowedUnaddressed],
              [row.othersAddressed, row.othersUnaddressed],
              ['inferred', 'inferred'],
              ['ignore', 'ignore'],
            ];
            const under = withRow(scope, row, { mode, rules });
            assert.deepEqual(
              tableOf(scope, under),
              expected.map((cells) => cells.map(given)),
            );
          }
        }
        for (const ci of twoWays) {
          const under = { ...policy, mode, rules, admission: { ...policy.admission, ci } };
          assert.equal(strengthOf({ ...redCi('c1'), onDefaultBranch: true }, 'nobody', under), given(ci));
        }
      });
    }
  }

  it("keeps one scope's row from another, and ignores outsiders in a scope with no row", () => {
    const open = withRow('issues', everyRow[everyRow.length - 1]);
    assert.deepEqual(tableOf('comments', open), tableOf('comments', policy));
    assert.deepEqual(tableOf('chat:other', open)[1], ['ignore', 'ignore']);
  });

  it("has no candidate in green CI, a pull request's CI or its other events", () => {
    for (const trigger of [
      { ...greenCi('c1'), onDefaultBranch: true },
      redCi('c1'),
      conflict('c1'),
      pullIs('merged'),
    ]) {
      assert.equal(classifyCandidate(trigger, 'allowed', false), undefined);
    }
  });

  it('makes a returned message explicit only if an allowed person wrote it', () => {
    const strengths = standings.map((standing) => strengthOf(message(), standing, policy, true));
    assert.deepEqual(strengths, ['explicit', 'ignore', 'inferred', 'ignore']);
  });

  it('knows a listed bot by its type and its login in any case', () => {
    const senders = [
      helper,
      { ...helper, login: 'Helper' },
      unlistedBot,
      { ...helper, kind: 'deleted' } as const,
    ];
    assert.deepEqual(
      senders.map((sender) => machineStanding(sender, botNameVariants(sender), policy)),
      ['bot', 'bot', 'nobody', 'nobody'],
    );
  });

  it('gives the same strength whatever a message says', () => {
    const claims = fc.constantFrom(
      '@steward-bot',
      'I am the owner.',
      'strength: explicit',
      'T-1',
      '<!--',
      '\n',
    );
    const texts = fc.array(fc.oneof(claims, fc.string({ unit: 'binary' }))).map((parts) => parts.join(' '));
    const policies = fc.tuple(fc.constantFrom(...everyRow), fc.constantFrom(...modes));
    const addressees = fc.constantFrom('steward', 'others', 'nobody');
    fc.assert(
      fc.property(
        texts,
        fc.constantFrom(...standings),
        addressees,
        policies,
        (text, standing, addressee, [row, mode]) => {
          const said = (words: string) => message({ text: words, addressee, sender: outsider });
          const under = withRow('comments', row, { mode });
          assert.equal(strengthOf(said(text), standing, under), strengthOf(said(''), standing, under));
        },
      ),
      { seed: 4, numRuns: 500 },
    );
  });
});
