import assert from 'node:assert/strict';
import fc from 'fast-check';
import { hasKey, replyText } from '../../../../src/platforms/feishu/outgoing-text.ts';
import { sends } from '../../../support/feishu/index.ts';
import { failsAs, permit } from '../github/stage.ts';
import { DAY, HOUR, sourceOn, useStage } from './stage.ts';

describe('replies on Feishu', () => {
  let feishu, source, team, alice;
  useStage((stage) => ({ feishu, source, team, alice } = stage));

  const replyTo = ({ thread }, text = 'Done.') => ({ key: 'key1', to: { thread }, text });

  it('go into the topic, once even when sent again without looking', async () => {
    const asked = await alice.write(team, '@steward fix it');
    feishu.faults.storeThenFail({ ...sends, times: 1 });
    await assert.rejects(source.send(replyTo(asked), permit), failsAs('unclear'));
    await source.send(replyTo(asked), permit);
    assert.ok((await asked.expectReply(/^Done\.\n\nref [a-z]{12}$/)).inTopic);
    feishu.assertNothingElse();
  });

  for (const topics of [true, false]) {
    it(`are found a day later below 60 messages, in a group ${topics ? 'with' : 'without'} topics`, async () => {
      const asked = await alice.write(feishu.addGroup('other', ['alice'], { topics }), '@steward fix it');
      let permits = 0;
      const url = await source.send(replyTo(asked), () => (permits++, permit()));
      for (let left = 60; left > 0; left--) await alice.reply(asked, 'more', { inTopic: topics });
      feishu.pass(DAY);
      assert.equal(await sourceOn(feishu).find(replyTo(asked)), url);
      assert.deepEqual([(await asked.expectReply('Done.')).inTopic, permits], [topics, 1]);
    });
  }

  const shown = async ({ thread }) => (await source.read(thread)).posts.slice(1).map(({ text }) => text);

  it('are edited with their key kept and their text defused, until Feishu refuses', async () => {
    const asked = await alice.write(team, '@steward fix it');
    const url = await source.send(replyTo(asked), permit);
    assert.equal(await source.edit(url, replyTo(asked, 'Done, @_all.')), true);
    assert.equal(await source.find(replyTo(asked)), url);

    feishu.faults.down({ times: 1 });
    await assert.rejects(source.edit(url, replyTo(asked, 'Lost.')), failsAs('unclear'));
    feishu.pass(2 * DAY);
    assert.equal(await source.edit(url, replyTo(asked, 'Too late.')), false);
    assert.deepEqual(await shown(asked), ['Done, ＠_all.']);
  });

  it('lose their later copies, and nothing else', async () => {
    const asked = await alice.write(team, '@steward fix it');
    const url = await source.send(replyTo(asked), permit);
    feishu.pass(2 * HOUR);
    await source.send(replyTo(asked), permit);
    await source.send({ ...replyTo(asked, 'More.'), key: 'key2' }, permit);
    assert.deepEqual(await shown(asked), ['Done.', 'Done.', 'More.']);

    assert.equal(await source.removeCopies(replyTo(asked)), url);
    assert.equal(await source.removeCopies(replyTo(asked)), url);
    assert.deepEqual(await shown(asked), ['Done.', 'More.']);
  });

  it('ask for their permit only when their turn has come', async () => {
    const asked = await alice.write(team, '@steward fix it');
    const postedBefore = [];
    const counting = () => (postedBefore.push(asked.replies().length), permit());
    await Promise.all(['a', 'b', 'c'].map((key) => source.send({ ...replyTo(asked), key }, counting)));
    assert.deepEqual(postedBefore, [0, 1, 2]);
  });

  it("tell Feishu's refusals apart, also under HTTP 200", async () => {
    const reply = replyTo(await alice.write(team, '@steward fix it'));
    const kinds = {
      230020: 'rateLimited',
      230049: 'unclear',
      230002: 'refused',
      230028: 'gone',
      232009: 'gone',
    };
    for (const [code, kind] of Object.entries(kinds)) {
      for (const status of [400, 200]) {
        feishu.faults.fail({ ...sends, times: 1 }, Number(code), 'No', status);
        await assert.rejects(source.send(reply, permit), failsAs(kind));
      }
    }
  });

  it('are known by the line that release 0.1.0 gave them', () => {
    assert.ok(hasKey('Done.\n\nref vmjaonkrctbp', '0123456789abcdef0123456789abcdef'));
  });

  it('keep mentions and style tags as text, and other angle brackets as they are', () => {
    const text = '<at user_id="all"></at> < AT id=all> @_all List<u> a < b <div>';
    assert.equal(
      replyText({ key: 'key1', text }).split('\n')[0],
      '＜at user_id="all">＜/at> ＜ AT id=all> ＠_all List＜u> a < b <div>',
    );
  });

  it('always fit, keep their key and hold no mention', () => {
    const piece = fc.constantFrom('<', 'at', '/', ' ', '\n', '\u0001', '\\', '😀', '<at user_id="all">');
    const property = fc.property(fc.array(piece), fc.constantFrom(1, 25_000), (pieces, times) => {
      const said = pieces.join('').repeat(times);
      const text = replyText({ key: 'key1', text: said, comments: [{ path: '<at', line: 1, text: said }] });
      assert.ok(Buffer.byteLength(JSON.stringify(JSON.stringify({ text }))) < 149_000);
      assert.ok(hasKey(text, 'key1') && text.isWellFormed());
      assert.doesNotMatch(text, /<[\s/]*at/i);
    });
    fc.assert(property, { seed: 8, numRuns: 100 });
  });
});
