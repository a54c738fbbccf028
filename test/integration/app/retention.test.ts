import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { reevaluate, stopTicket } from '../../../src/app/commands/index.ts';
import {
  appendToTranscript,
  expireTranscripts,
  transcriptLimit,
} from '../../../src/app/turns/transcripts.ts';
import { expireFilteredTriggers } from '../../../src/ledger/expiry.ts';
import { rigged } from './rig.ts';

describe('what would grow for ever', () => {
  const stage = rigged();

  it('a transcript keeps its newest entries, whole, within its limit', async () => {
    const { control } = await stage.start();
    const entries = Array.from({ length: 9 }, (_, index) => `${index}`.padEnd(transcriptLimit / 8, '.'));

    await Promise.all(entries.map((text) => appendToTranscript(control, 'T-1', { kind: 'output', text })));

    const kept = await readFile(path.join(control.logsDir, 'T-1.jsonl'), 'utf8');
    const starts = kept
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).text.slice(0, 2));
    assert.deepEqual(starts, ['Ea', '5.', '6.', '7.', '8.']);
  });

  it('a transcript expires once it is old and its ticket has ended', async () => {
    const rig = await stage.start();
    for (const { id } of [await rig.request(), await rig.request()])
      await appendToTranscript(rig.control, id, { kind: 'said', text: 'Hello.' });
    await stopTicket(rig.operator, 'T-1');

    await expireTranscripts(rig.control, Date.now() - 60_000);
    assert.equal((await readdir(rig.control.logsDir)).length, 2);
    await expireTranscripts(rig.control, Date.now() + 60_000);

    assert.deepEqual(await readdir(rig.control.logsDir), ['T-2.jsonl']);
  });

  it('an old filtered trigger loses its text, and is not read as new again', async () => {
    const rig = await stage.start();
    await rig.request();
    const talk = await stage.github.as('outsider').openIssue('@steward-bot a long story');
    await rig.settle();

    await expireFilteredTriggers(rig.control.ledger, Date.now() + 60_000);
    await stage.github.as('owner').label(talk, 'bug');
    await rig.settle();

    const texts = (await rig.db.selectFrom('triggers').select('body').orderBy('seq').execute()).map(
      ({ body }) => body.text,
    );
    assert.deepEqual(texts, ['A request\n\n@steward-bot fix the docs', '']);
    await assert.rejects(reevaluate(rig.operator, talk.url), /its text is gone/);
  });
});
