import assert from 'node:assert/strict';
import { ask } from '../../../../src/app/commands/index.ts';
import { addReaction, addReply, readReceipt, storeReceipt } from '../../../../src/ledger/receipts.ts';
import { openOperatorSource } from '../../../../src/service/sources.ts';
import { FilledLedger } from '../../../unit/app/filled-ledger.ts';

describe('the operator as a source', () => {
  let filled: FilledLedger, source, message;
  beforeEach(async () => {
    filled = await FilledLedger.open();
    source = openOperatorSource(filled.db);
    message = await ask(filled.operator, 'What are you doing?');
  });
  afterEach(() => filled.close());

  it('allows its own person, and no namesake', async () => {
    assert.equal(await source.allows(message.sender, []), true);
    assert.equal(await source.allows({ ...message.sender, source: 'github' }, ['operator']), false);
  });

  it('reads a discussion from the messages and the replies that were sent', async () => {
    const to = { thread: message.thread };
    await filled.ledger.transact(async (tx) => {
      await addReaction(tx, message);
      await addReply(tx, 'sent', { kind: 'answer', to, text: 'Nothing.' });
      await addReply(tx, 'pending', { kind: 'answer', to, text: 'Not yet.' });
      await storeReceipt(tx, { ...(await readReceipt(tx.db, 'sent')), state: 'sent' });
    });
    const { posts } = await source.read(source.threadAt(message.url));
    assert.deepEqual(
      posts.map(({ own, text }) => [own, text]),
      [
        [false, 'What are you doing?'],
        [true, 'Nothing.'],
      ],
    );
    await assert.rejects(source.read('operator:0'), { fault: { kind: 'gone' } });
  });

  it('sends only with a permit', async () => {
    const reply = { key: 'a', to: { thread: message.thread }, text: 'Nothing.' };
    assert.equal(await source.send(reply, async () => new AbortController().signal), message.thread);
    await assert.rejects(
      source.send(reply, () => Promise.reject(new Error('Paused'))),
      /Paused/,
    );
  });
});
