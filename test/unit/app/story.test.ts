import assert from 'node:assert/strict';
import { syncTicket } from '../../../src/app/turns/sync-ticket.ts';
import { headline } from '../../../src/domain/headline.ts';
import { statusCaption } from '../../../src/domain/ticket-status.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { heard, message, pullRequest } from '../domain/samples.ts';
import { withOnlyRepository } from '../../support/only-repository.ts';
import { accept, memoryLedger, record } from '../ledger/memory-ledger.ts';

describe("a ticket's story in Temporal", () => {
  async function after(comments: number) {
    const { ledger } = await memoryLedger(1);
    const id = await accept(ledger);
    const { story } = await syncTicket(withOnlyRepository({ ledger }), id, [], null);
    await ledger.transact(async (tx) => {
      for (const said of Array.from({ length: comments }, () => message())) {
        await record(tx, said);
        await apply(tx, id, said.id, heard(said));
      }
    });
    const next = await syncTicket(
      withOnlyRepository({ ledger }),
      id,
      [{ name: 'stop', id: 's' }],
      story.position,
    );
    const again = await syncTicket(
      withOnlyRepository({ ledger }),
      id,
      [{ name: 'stop', id: 's' }],
      next.story.position,
    );
    assert.deepEqual(again.story.rows, []);
    return next.story.rows.map((row) => row.headline);
  }

  it('has a row for each of the events that arrive together, once', async () => {
    const rows = await after(3);
    assert.deepEqual([rows.length, rows.at(-1)], [4, 'Stopped by the operator']);
  });

  it('has one row for a flood', async () => {
    assert.match((await after(40)).join('\n'), /^40 messages, .*\nStopped by the operator$/);
  });

  it('names the commit that was pushed, although the forge still shows the one before', () => {
    const landing = { kind: 'pushed', pull: pullRequest({ number: 2, head: 'before' }), commit: 'after' };
    assert.equal(headline({ kind: 'published', landing }), 'Pushed after to pull request #2');
  });

  it("keeps people's words as text, and links only to the web", () => {
    const status = { title: '`<img src=x>', requester: '**a**', request: 'operator:1', pullRequests: [] };
    assert.deepEqual(statusCaption(status), {
      summary: '`` `<img src=x> ``',
      details: 'Asked by `**a**` in `operator:1`',
    });
  });
});
