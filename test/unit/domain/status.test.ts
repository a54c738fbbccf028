import assert from 'node:assert/strict';
import fc from 'fast-check';
import { nextEdit, queueLookGap, shownAfterEdit } from '../../../src/domain/status/pace.ts';
import { progressAfter, withChecklist } from '../../../src/domain/status/progress.ts';
import { statusAnswer, statusText } from '../../../src/domain/status/words.ts';
import {
  readMarker,
  readStatusMarker,
  withMarker,
  withStatus,
} from '../../../src/platforms/shared/marker.ts';
import { SpareWrites } from '../../../src/platforms/spare-writes.ts';
import { greenCi, heard, minutes, newTicket, redCi } from './samples.ts';
import { inReview } from './story.ts';

const usage = { cost: 0.25, tokens: null, requests: 3, unpricedRequests: 0, estimatedRequests: 0 };
const queued = newTicket();
const working = { ...queued, slot: 'held' };
const review = inReview().ticket;
const merged = { ...review, outcome: 'merged' };
const factsOf = (ticket, progress = {}, place?: number) => ({
  ...{ ticket, progress, place, usage },
  ...{ requestedAt: 0, changedAt: 4 * minutes },
});
const steps = (done: number, all = 3) =>
  Array.from({ length: all }, (_, index) => ({
    text: `Step ${index + 1}`,
    state: index < done ? 'done' : index === done ? 'doing' : 'pending',
  }));

/** Runs the service's rounds, one a second, and gives each edit. */
function editsOver(seconds: number, factsAt: (second: number) => object, mostEdits?: number) {
  const edits = [];
  let shown = { edits: 0, at: 0 };
  for (let second = 1; second <= seconds; second++) {
    const facts = factsAt(second);
    if ((nextEdit(shown, facts, { postedAt: 0, mostEdits })?.at ?? Infinity) > second * 1000) continue;
    shown = shownAfterEdit(shown, facts, second * 1000);
    edits.push({ second, text: statusText(facts, second * 1000) });
  }
  return edits;
}

describe("a status comment's pace", () => {
  it('shows the first report and the result within 3 s, makes at most 6 edits in ten minutes, and ends up to date', () => {
    const wait = fc.oneof(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 240 }));
    const lives = fc.tuple(wait, wait, wait, wait, wait, wait, wait);
    fc.assert(
      fc.property(lives, ([start, toList, toNote, toResult, toCi, toMerge, every]) => {
        const noteAt = start + toNote;
        const resultAt = noteAt + 2 + toResult;
        const edits = editsOver(1300, (second) => {
          if (second < start) return factsOf(queued, {}, start - second);
          const count = Math.floor(second / every);
          const progress = {
            ...(second >= start + toList && { checklist: steps(count % 3) }),
            ...(second >= noteAt && { note: `Note ${count}` }),
          };
          if (second < resultAt) return factsOf(working, progress);
          const ci = second >= resultAt + toCi && { ci: { commit: 'c1', failed: [] } };
          return factsOf(second < resultAt + toCi + toMerge ? review : merged, { ...ci });
        });

        assert.ok(edits.find(({ text }) => text.includes('Latest: Note')).second <= noteAt + 2);
        assert.ok(edits.filter(({ second }) => second < 600).length <= 6);
        assert.ok(edits.some(({ second, text }) => second <= resultAt + 3 && /review|merged/.test(text)));
        assert.match(edits.at(-1).text, /has ended as merged/);
      }),
      { seed: 18, numRuns: 40 },
    );
  });

  it('makes one edit for work that is soon over', () => {
    const edits = editsOver(900, (second) => factsOf(second < 2 ? queued : second < 12 ? working : review));
    assert.deepEqual(
      edits.map(({ second }) => second),
      [12],
    );
  });

  it('edits for a moving queue only when the place has halved', () => {
    const edits = editsOver(10_240, (second) => factsOf(queued, {}, 1025 - Math.ceil(second / 10)));
    const places = edits.map(({ text }) => Number(/queue: (\d+)/.exec(text)[1]));
    assert.deepEqual(places.slice(0, 4), [1024, 512, 256, 128]);
    assert.ok(places.length <= 11);
    assert.ok(queueLookGap(1) <= 10_000 && queueLookGap(1024) === 10 * minutes);
  });

  it('renews the time and cost of a silent worker, and leaves a ticket that waits alone', () => {
    assert.equal(editsOver(3600, () => factsOf(working)).length, 12);
    assert.equal(editsOver(3600, () => factsOf(review)).length, 1);
  });

  it("keeps the last of a platform's edits for the ending", () => {
    const edits = editsOver(
      9000,
      (second) =>
        factsOf(second > 8000 ? merged : second % 400 < 300 ? working : review, { note: `${second}` }),
      20,
    );
    assert.equal(edits.length, 20);
    assert.match(edits.at(-1).text, /merged/);
  });

  it('gets a bounded share of the writes, and keeps some of it for urgent edits', () => {
    let isIdle = false;
    const spare = new SpareWrites(1000, () => isIdle);
    const spendAll = (isUrgent: boolean) => {
      for (let count = 0; ; count++) {
        try {
          spare.spend(isUrgent);
        } catch ({ wait }) {
          return { count, waits: Math.round(wait / 10_000) };
        }
      }
    };
    assert.deepEqual(spendAll(true), { count: 0, waits: 0 });
    isIdle = true;
    assert.deepEqual(spendAll(false), { count: 20, waits: 2 });
    assert.deepEqual(spendAll(true), { count: 10, waits: 2 });
  });
});

describe("a ticket's status", () => {
  it('has the same facts in the comment and in the answer to the command', () => {
    const facts = factsOf(working, { checklist: steps(1), note: 'Half way.' });
    const shared =
      'Steps, 1 of 3 done:\n- ✓ Step 1\n- ▸ Step 2\n- ○ Step 3\n\nLatest: Half way.\n\n3 min since the request · cost $0.25';
    assert.equal(
      statusText(facts, 3 * minutes),
      `T-1 is being worked on.\n\n${shared} · as of 1970-01-01 00:03 UTC`,
    );
    assert.ok(statusAnswer(facts, 3 * minutes).endsWith(`is being worked on\n\n${shared}`));
  });

  it("gives CI's result only for the head of its own pull request", () => {
    const after = (trigger) => statusText(factsOf(review, progressAfter({}, heard(trigger), review)), 0);
    assert.match(after(greenCi('c1')), /CI: passed/);
    assert.match(after(redCi('c1')), /CI: failed in `/);
    assert.doesNotMatch(after(greenCi('c0')) + after(greenCi('c1', 'github:99')), /CI/);
  });

  it('leaves out a question, which may have been asked in another place', () => {
    const facts = factsOf({ ...queued, slot: 'none', question: 'Which customer?' });
    assert.doesNotMatch(statusText(facts, 0), /customer/);
  });

  it('shows a long checklist around its present step, one line each', () => {
    const items = steps(50, 5000).map((item) => ({ ...item, text: `${item.text}\n\n# ${'x'.repeat(900)}` }));
    const text = statusText(factsOf(working, withChecklist({}, items)), 0);
    assert.match(text, /50 of 100 done:\n- ✓ Step 49 # x+…\n- ✓ Step 50 [^\n]+\n- ▸ Step 51 /);
    assert.ok(text.length < 1500);
  });

  it('drops the checklist of finished work when a new turn begins, and keeps that of work that goes on', () => {
    const after = (state) =>
      [{ kind: 'reported', report: { state, summary: 'So.' } }, { kind: 'turnBegan' }].reduce(
        (progress, event) => progressAfter(progress, event, working),
        { checklist: steps(1) },
      ).checklist;
    assert.equal(after('ready'), undefined);
    assert.deepEqual(after('waiting'), steps(1));
  });

  it("is no part of a reply's words, and shows a change anywhere in the comment", () => {
    const words = 'On it.\n\n```\n<!-- status:other 1_1_0 0 -->\n```';
    const body = withStatus(withMarker({ key: 'k', stamp: 's' }, words), 'k', '1_1_0', 'Working.');
    assert.deepEqual(readMarker(body), { key: 'k', stamp: 's', text: words });
    assert.equal(readStatusMarker(body, 'k').isIntact, true);
    for (const changed of [body.replace('On', 'Off'), `${body} Mine.`, body.replace('k 1_1', 'k 9_1')])
      assert.equal(readStatusMarker(changed, 'k').isIntact, false);
  });
});
