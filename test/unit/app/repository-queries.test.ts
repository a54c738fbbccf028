import assert from 'node:assert/strict';
import * as queries from '../../../src/app/queries/index.ts';
import { oneRepository } from '../../../src/app/queries/repositories.ts';
import { ticketSamples } from '../../../src/http/panel/ticket-metrics.ts';
import { FilledLedger } from './filled-ledger.ts';

describe('a ledger of several repositories', () => {
  let filled: FilledLedger;
  let db;
  const page = { limit: 10 };
  before(async () => {
    ({ db } = filled = await FilledLedger.open());
    await filled.repository('github:2', 'acme/lib-a', { formerNames: ['acme/old'], isPrivate: true });
    await filled.repository('github:3', 'acme/site');
    await filled.repository('gitea:3', 'acme/site');
    for (const repository of ['github', 'github:2', 'github:3', 'gitea:3'])
      await filled.ticket(7, 'Fix', { repository });
    await filled.ticket(8, 'Fix', { repository: 'github:2' });
    await filled.complete('T-5');
  });
  after(() => filled.close());

  it('finds a ticket by any reference to its thread, though all have the same number', async () => {
    const references = {
      'acme/docs#7': 'T-1',
      'Acme/Lib-A#7': 'T-2',
      'https://github.com/acme/old/issues/7': 'T-2',
      'https://github.com/acme/site/issues/7#issuecomment-503': 'T-3',
      'github:acme/site#7': 'T-3',
      'https://git.example.com/acme/site/issues/7': 'T-4',
      '#8': 'T-5',
    };
    for (const [name, id] of Object.entries(references))
      assert.equal((await queries.ticketNamed(db, name)).id, id, name);
    assert.equal(
      (await queries.explain(db, 'https://github.com/acme/lib-a/issues/7#issuecomment-502'))[0].ticket,
      'T-2',
    );
    await assert.rejects(queries.ticketNamed(db, 'acme/site#7'), /github:acme\/site#7, gitea:acme\/site#7/);
    await assert.rejects(queries.ticketNamed(db, '#7'), /Several repositories.*acme\/docs#7/);
    for (const name of ['acme/docs#8', 'other/docs#7'])
      await assert.rejects(queries.ticketNamed(db, name), /There is no ticket/);
  });

  it('filters each list by a name or a pattern, and says whose each row is', async () => {
    const repositories = await queries.repositoryFilter(db, 'acme/lib-*');
    const whose = (rows) => rows.map(({ repository }) => repository).join(' ');

    assert.equal(
      whose(await queries.openTickets(db)),
      'acme/docs acme/lib-a github:acme/site gitea:acme/site',
    );
    assert.equal(whose((await queries.queryStatus(db, filled.settings, repositories)).tickets), 'acme/lib-a');
    assert.equal(
      whose((await queries.queryDecisions(db, page, { repositories })).items),
      'acme/lib-a acme/lib-a',
    );
    assert.equal(whose((await queries.queryTriggers(db, page, repositories)).items), 'acme/lib-a acme/lib-a');
    assert.equal(
      whose((await queries.queryTickets(db, page, { words: 'acme/lib-a#7' })).items),
      'acme/lib-a',
    );
    assert.equal((await queries.outcomeCounts(db, await queries.repositoryFilter(db, 'docs'))).completed, 0);
  });

  it('refuses a name that is unknown or could mean two, and a pattern where one is needed', async () => {
    await assert.rejects(
      queries.repositoryFilter(db, 'acme/doc'),
      /no repository that matches "acme\/doc". It has acme\/docs,/,
    );
    await assert.rejects(queries.repositoryFilter(db, ''), /no repository that matches/);
    await assert.rejects(
      queries.repositoryFilter(db, 'acme/site'),
      /could mean gitea:acme\/site, github:acme\/site/,
    );
    await assert.rejects(oneRepository(db, 'acme/d*', 'one is needed'), /is a pattern, but one is needed/);
  });

  it('labels its metrics, with a private name only for the token, and with at most 50 names', async () => {
    const ended = (name) => `{outcome="completed",repository="${name}"} 1`;
    assert.ok((await ticketSamples(db, true)).ended.includes(ended('acme/lib-a')));
    assert.ok((await ticketSamples(db, false)).ended.includes(ended('github:2')));

    for (let id = 10; id < 70; id++) {
      await filled.repository(`github:${id}`, `acme/r${id}`);
      await filled.ticket(1, 'Fix', { repository: `github:${id}` });
    }
    const { open } = await ticketSamples(db, true);
    assert.equal(new Set(open.map((line) => /repository="(.*)"/.exec(line)[1])).size, 51);
    assert.equal(
      open.reduce((sum, line) => sum + Number(line.split(' ')[1]), 0),
      64,
    );
  });
});
