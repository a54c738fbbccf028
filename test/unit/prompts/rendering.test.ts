import assert from 'node:assert/strict';
import {
  instructionsDigest,
  isPartName,
  partNames,
  partText,
  workerPrompts,
} from '../../../src/prompts/index.ts';
import { inlineComment, issue, mandate, mention, message, newTicket, outsider } from '../domain/samples.ts';
import { personsPull, policy, redCi, review } from '../domain/samples.ts';
import {
  assertHas,
  conversation,
  digest,
  everyNote,
  inSession,
  offered,
  routerFacts,
  routerText,
  workerFacts,
} from './samples.ts';

const partsIn = (prompt: string) =>
  partNames.filter((name) => partText({}, name) && prompt.includes(partText({}, name).trim()));

describe('prompt parts', () => {
  it('are the override, else the default, and team sections have none', () => {
    assert.equal(partText({ worker: 'Be brief.' }, 'worker'), 'Be brief.');
    assert.deepEqual(
      partNames.filter((name) => partText({}, name) === ''),
      ['communication', 'scope', 'delivery'],
    );
    assert.deepEqual(['follow-ups', 'constructor', '../README'].map(isPartName), [true, false, false]);
  });

  it('give the worker every team section, and the router all but delivery', () => {
    const team = {
      communication: 'Write in German.',
      scope: 'Leave vendor/ alone.',
      delivery: 'Add a changeset.',
    };
    assertHas(workerPrompts(team, workerFacts()).fresh, ...Object.values(team));
    const prompt = routerText(team, routerFacts());
    assert.deepEqual(
      Object.values(team).map((text) => prompt.includes(text)),
      [true, true, false],
    );
  });

  it("change the digest only when the worker's instructions change, whatever editor saved them", () => {
    assert.notEqual(instructionsDigest({ delivery: 'Add a changeset.' }), digest);
    assert.equal(instructionsDigest({ router: 'Accept less.', scope: '\n' }), digest);
    assert.equal(
      instructionsDigest({ worker: `\uFEFF${partText({}, 'worker').replaceAll('\n', '\r\n')}` }),
      digest,
    );
  });
});

describe("the router's prompt", () => {
  it('has the assessment and the rules only for inferred work, and oversight only for a held message', () => {
    const inferred = routerText({}, routerFacts({ strength: 'inferred' }));
    assert.deepEqual(partsIn(inferred), ['router', 'assessment']);
    assertHas(inferred, '`typos`: Fix reported typos in the docs.', '`links`: Mend broken links.');
    assert.deepEqual(partsIn(routerText({}, routerFacts())), ['router']);
    assert.deepEqual(partsIn(routerText({}, routerFacts({ purpose: 'held' }))), ['router', 'oversight']);
  });

  it("names the way to the code after a team's own part, and only the one that there is", () => {
    const team = { router: 'Look in your checkout.' };
    assert.match(
      routerText(team, routerFacts()),
      /checkout[^]*no directory.*`list`, `view`, `grep` and `history`/,
    );
    assert.doesNotMatch(routerText({}, routerFacts({ strength: 'inferred' })), /checkout/);
    assert.doesNotMatch(routerText({}, routerFacts(), 'agent'), /`(list|view|grep|history)`/);
  });

  it("marks the message, and gives the threads, the tickets and the workers' reasons", () => {
    const trigger = mention({ sender: outsider });
    const facts = routerFacts({
      trigger,
      standing: 'outsider',
      related: [conversation('Seen here too.')],
      tickets: [{ ticket: { ...newTicket(), outcome: 'merged' }, mandate }],
      open: { newest: [newTicket({ id: 'T-9' })], count: 70 },
      returnedBy: [{ ticket: 'T-1', reason: 'Not a typo.' }],
    });
    const marked = `\`${trigger.id}\` from \`outsider\` (an outsider`;
    const tickets = [
      'T-1 (ended as merged)',
      mandate.scope,
      'T-9 (queued)',
      'Open in all: 70',
      'Not a typo.',
    ];
    assertHas(
      routerText({}, facts),
      marked,
      trigger.text,
      'The guide has a typo.',
      'Seen here too.',
      ...tickets,
    );
  });
});

describe("the worker's prompts", () => {
  it('brief a new session with its instructions, mandate, rule, branches and limits', () => {
    const mandates = [
      { ...mandate, paths: ['docs/**'], rules: [policy.rules[0]], discussion: 'Earlier talk.' },
    ];
    const { fresh } = workerPrompts({}, workerFacts({ mandates }));
    assert.deepEqual(partsIn(fresh), ['worker', 'follow-ups']);
    assertHas(fresh, 'T-1', mandate.request, mandate.scope, policy.rules[0].instruction, 'Earlier talk.');
    assertHas(
      fresh,
      '`origin/main`',
      `\`origin/${newTicket().line.branch}\``,
      '`docs/**`',
      '`.github/workflows/**`',
      '`npm test`',
    );
  });

  it("say where a fork's head is", () => {
    const ticket = newTicket({ thread: personsPull({ fork: true }) });
    assertHas(workerPrompts({}, workerFacts({ ticket })).fresh, '`origin/pull/2/head`', 'as a patch');
  });

  it('give a resumed session only the news', () => {
    const changes = review('changesRequested', 'Nearly.', [inlineComment(3)]);
    const { resumed } = inSession(digest, { inputs: [offered(changes), offered(redCi('c1'), 'ci')] });
    assertHas(
      resumed,
      'T-1',
      changes.id,
      'Nearly.',
      '`github:inline:3` on `docs/install.md:3`',
      'Reword line 3.',
    );
    assertHas(resumed, '`unit tests`', 'Expected 2, got 3');
    assert.deepEqual([partsIn(resumed), resumed.includes(mandate.request)], [[], false]);
  });

  it('repeat the instructions when they have changed, and the mandate too if no turn has finished', () => {
    assertHas(
      inSession(digest, {}, { delivery: 'Add a changeset.' }).resumed,
      'instructions have changed',
      'Add a changeset.',
    );
    assertHas(
      inSession(null).resumed,
      'instructions have changed',
      partText({}, 'worker').trim(),
      mandate.request,
    );
  });

  it('bring the new mandate with an extension', () => {
    const mandates = [
      mandate,
      { ...mandate, request: 'The FAQ too, please.', scope: 'The guide and the FAQ.' },
    ];
    assertHas(
      inSession(digest, { mandates, notes: [{ kind: 'extended' }] }).resumed,
      'The FAQ too, please.',
      'The guide and the FAQ.',
    );
  });

  it('have an interrupted session, and one that replaces a lost one, look before repeating anything', () => {
    const said = { kind: 'question', to: { thread: issue.id }, text: 'Which guide?' } as const;
    const { fresh } = inSession(digest, {
      earlier: [{ said }, { heard: offered(message({ text: 'The short one.' })) }],
    });
    assertHas(fresh, partText({}, 'recovery').trim(), mandate.request, 'Which guide?', 'The short one.');
    assert.deepEqual(partsIn(inSession(digest, { notes: [{ kind: 'interrupted' }] }).resumed), ['recovery']);
  });

  it('have words of their own for every note, and lose none in a flood of another kind', () => {
    const notes = everyNote('details');
    const words = notes.map(
      (note) =>
        /# From the host\n\n([^]+)\n\nEnd your/.exec(inSession(digest, { notes: [note] }).resumed)?.[1] ?? '',
    );
    assert.equal(new Set(['', ...words]).size, notes.length + 1);
    const flood = Array.from(
      { length: 500 },
      () => ({ kind: 'retry', by: 'owner', text: 'details' }) as const,
    );
    assertHas(inSession(digest, { notes: [...notes, ...flood] }).resumed, ...words);
  });
});
