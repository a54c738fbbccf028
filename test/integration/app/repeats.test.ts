import assert from 'node:assert/strict';
import { recoverTickets } from '../../../src/app/recovery/recover-ledger.ts';
import { rigged } from './rig.ts';

const wordsOn = (thread) => thread.replies().map(({ text }) => text.replace(/^<!--.*?-->\s*/, ''));

describe('a reply that would stand twice', () => {
  const stage = rigged();

  it('loses its later copy when a resend doubled it', async () => {
    const { github } = stage;
    const rig = await stage.start();
    const issue = await github.as('owner').openIssue('@steward-bot fix the docs');
    await rig.poll();
    await rig.route();
    github.faults.storeThenFail({ method: 'POST', path: '/comments', times: 1 });
    const { forge } = rig.control;
    rig.control.sources.set('github', { ...forge, find: async () => undefined });
    await rig.send();
    const [first] = issue.replies();
    assert.equal(issue.replies().length, 2);

    await rig.settle();

    await issue.expectReply('On it');
    await issue.expectReply('On it');
    const standing = await github
      .as('owner')
      .rest<{ id: number }[]>('GET', `issues/${issue.number}/comments`);
    assert.deepEqual(
      standing.map(({ id }) => id),
      [first.id],
    );
    const { body } = await rig.db
      .selectFrom('receipts')
      .select('body')
      .where('ticket', '=', 'T-1')
      .executeTakeFirst();
    assert.equal(body.url, first.url);
  });

  /** A ticket in its second turn, whose first said this and was cut off. */
  async function resumed(...said: string[]) {
    const rig = await stage.start();
    const { issue, id } = await rig.request();
    const say = async (text: string) => {
      const answer = await rig.call(id, 'reply', { text });
      await rig.send();
      return answer.text;
    };
    await rig.beginTurn(id);
    for (const text of said) await say(text).then(() => issue.expectReply(text));
    const crash = () => recoverTickets(rig.control.ledger).then(() => rig.beginTurn(id));
    await crash();
    return { rig, issue, id, say, crash };
  }

  it('is edited when a resumed worker says it in new words, however often it is cut off', async () => {
    const { issue, say, crash } = await resumed('Looking.', 'It is the proxy.');

    assert.match(await say('The proxy is the cause.'), /in place of[^]*It is the proxy\./);
    await crash();
    await say('Blame the proxy.');
    await say('And the cache.');

    await issue.expectReply('And the cache.');
    assert.deepEqual(wordsOn(issue).slice(1), ['Looking.', 'Blame the proxy.', 'And the cache.']);
  });

  it('stays when the worker says it in the same words, and what follows is new', async () => {
    const { issue, say } = await resumed('It is the proxy.');

    await say('It is the proxy.');
    await say('And the cache.');

    await issue.expectReply('And the cache.');
    assert.deepEqual(wordsOn(issue).slice(1), ['It is the proxy.', 'And the cache.']);
  });

  it('is posted anew if the earlier one was deleted, answered another message, or came from a finished turn', async () => {
    const owner = stage.github.as('owner');
    const { rig, issue, id, say, crash } = await resumed('First.');
    await owner.deleteComment(issue.replies()[1]);
    await say('Second.');
    await owner.comment(issue, 'And why?');
    await rig.settle();
    await crash();
    await say('Third.');
    await rig.take(id, { kind: 'turnEnded', result: { ending: { kind: 'finished' }, read: [] } });
    await rig.beginTurn(id);
    await say('Fourth.');

    for (const text of ['Second.', 'Third.', 'Fourth.']) await issue.expectReply(text);
  });
});
