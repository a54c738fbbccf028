import assert from 'node:assert/strict';
import { planNextSteps } from '../../../src/domain/plan.ts';
import { coversName, idPrefixOf, overrideFor, repositoryOf } from '../../../src/domain/repository.ts';
import { grants } from '../../../src/domain/slots.ts';
import { stageOf } from '../../../src/domain/stage.ts';
import { Story } from './story.ts';

describe("a repository's key", () => {
  it('follows from each of its ids, and a chat has none', () => {
    for (const key of ['github', 'github:4711', 'gitea', 'gitea:1']) {
      for (const name of ['12', 'issue:12', 'commit-abc', 'ci:12:abc/def'])
        assert.equal(repositoryOf(idPrefixOf(key) + name), key);
    }
    assert.deepEqual(['feishu:oc_1/2', 'operator:12'].map(repositoryOf), [undefined, undefined]);
  });
});

describe('a pattern of repositories', () => {
  it('covers whole names, in any case, and never crosses the slash', () => {
    const names = [
      'acme/lib-a',
      'Acme/LIB-',
      'acme/lib',
      'acme/old-lib-a',
      'acme2/lib-a',
      'acme/a.b',
      'acme/aba',
    ];
    const covered = (pattern) => names.filter((name) => coversName(pattern, name));
    assert.deepEqual(covered('acme/lib-*'), ['acme/lib-a', 'Acme/LIB-']);
    assert.deepEqual(covered('acme/lib'), ['acme/lib']);
    assert.deepEqual(covered('acme/*lib*a'), ['acme/lib-a', 'acme/old-lib-a']);
    assert.deepEqual([covered('acme/a.*'), covered('acme/ab*ba'), covered('*')], [['acme/a.b'], [], []]);
  });

  it('yields to an override by name, also by a former one, and never takes the other forge', () => {
    const overrides = ['acme/docs', 'acme/*'].map((pattern) => ({ forge: 'github', pattern }));
    const taken = (name, formerNames = [], forge = 'github') =>
      overrideFor(overrides, { forge, name, formerNames })?.pattern;
    assert.deepEqual(
      [
        taken('acme/docs'),
        taken('acme/manual', ['acme/docs']),
        taken('acme/lib'),
        taken('acme/docs', [], 'gitea'),
      ],
      ['acme/docs', 'acme/docs', 'acme/*', undefined],
    );
  });
});

describe('slots among repositories', () => {
  const requests = (repository, count, more = {}) =>
    Array.from({ length: count }, (_, index) => ({
      ...{ ticket: `${repository}${index}`, repository, since: 10, byPerson: false, runner: null },
      ...more,
    }));
  const granted = (held, waiting, shares) =>
    grants([{ runner: 'local', maxWorkers: 3, held }], waiting, new Map(Object.entries(shares))).map(
      ({ ticket }) => ticket,
    );

  it('go to the one that holds the fewest, and none stays empty', () => {
    assert.deepEqual(granted(0, [...requests('a', 9), ...requests('b', 1)], {}), ['a0', 'b0', 'a1']);
    const shares = { a: { held: 2, grantedAt: 1 }, b: { held: 0, grantedAt: 5 } };
    assert.deepEqual(granted(2, [...requests('a', 9), ...requests('b', 2)], shares), ['b0']);
  });

  it('go round, among those that hold as many', () => {
    const shares = { a: { held: 0, grantedAt: 9 }, b: { held: 0, grantedAt: 5 } };
    assert.deepEqual(granted(2, [...requests('a', 9), ...requests('b', 1)], shares), ['b0']);
  });

  it("let people's wakes overtake another repository once, and no more", () => {
    const waiting = [...requests('a', 9, { byPerson: true }), ...requests('b', 1)];
    assert.deepEqual(granted(3, waiting, { a: { held: 3, grantedAt: 9 } }), ['a0']);
    assert.deepEqual(granted(3, waiting, { a: { held: 3, grantedAt: 11 } }), []);
    assert.deepEqual(granted(2, waiting, { a: { held: 2, grantedAt: 11 } }), ['b0', 'a0']);
  });
});

describe('a ticket whose repository goes', () => {
  const lost = { kind: 'repositoryLost', reason: 'It is archived.' };
  const stateOf = ({ ticket }) => [
    stageOf(ticket),
    ticket.slot,
    planNextSteps(ticket, { paused: false, autoMerge: true, idleBudget: 1 }).move.kind,
  ];
  const claimed = () => {
    const story = new Story();
    const delivery = { commit: 'c1', next: 'publish' };
    story.ticket = { ...story.ticket, slot: 'held', notes: [], claim: 'publish', delivery };
    return story;
  };

  it('gives up its slot in the middle of a push, and sees the push through when it is back', () => {
    const story = claimed().take(lost);
    assert.deepEqual(stateOf(story), ['blocked', 'none', 'wait']);
    assert.deepEqual(stateOf(story.take({ kind: 'repositoryBack', lostAt: 0 })), [
      'queued',
      'wanted',
      'publish',
    ]);
  });

  it('can be stopped then, without waiting to hear what landed', () => {
    assert.deepEqual(stateOf(claimed().take(lost).take({ kind: 'stop', by: 'owner' })), [
      'ended',
      'none',
      'finish',
    ]);
  });
});
