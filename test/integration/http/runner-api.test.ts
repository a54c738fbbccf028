import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { remoteControl } from '../../../src/http/runners/client.ts';
import { serveRunners } from '../../../src/http/runners/server.ts';
import { protocolHeader, protocolVersion } from '../../../src/http/runners/wire.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { createDatabase } from '../../../src/ledger/database.ts';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { findRunner } from '../../../src/ledger/runners.ts';
import { readAccountUsage, usageToday } from '../../../src/ledger/usage.ts';
import { listen } from '../../../src/platforms/listen.ts';
import { eventually } from '../../support/eventually.ts';
import { budgets, modelRequest } from '../../unit/domain/samples.ts';
import { accept, memoryLedger } from '../../unit/ledger/memory-ledger.ts';

const runnerToken = 'the-token-of-the-runner-north';
const redact = (text) => text;
const loopback = { host: '127.0.0.1', port: 0 };
const temporal = { address: 'temporal.invalid:7233', namespace: 'default', taskQueue: 'steward' };
const firstCheckIn = { first: true, maxWorkers: 0, tickets: [] };

async function checkIn({ port }) {
  const control = await remoteControl(
    { name: 'north', service: `http://127.0.0.1:${port}` },
    { runnerToken, redact },
  );
  return control.checkIn(firstCheckIn);
}

describe("the runner API's protocol version", () => {
  let db, service;
  beforeEach(async () => {
    db = await createDatabase(':memory:');
    const ledger = new Ledger(db, { budgets, maxWorkers: 0, signal: () => undefined });
    const tokens = new Map([['STEWARD_RUNNER_TOKEN_NORTH', runnerToken]]);
    service = await serveRunners(
      { ledger, redact, keepDirectories: 1000 },
      { ...loopback, patience: 1000, tokens, temporal },
    );
  });
  afterEach(async () => {
    await service.close();
    await db.destroy();
  });

  it('admits a runner of the same version', async () => {
    assert.deepEqual(await checkIn(service), { temporal, disowned: [], idle: [] });
  });

  for (const [older, version] of [
    ['runner', {}],
    ['service', { [protocolHeader]: `${Number(protocolVersion) + 1}` }],
  ]) {
    it(`refuses a check-in, and names the fix, when the ${older} is older`, async () => {
      const identity = {
        authorization: `Bearer ${runnerToken}`,
        'steward-runner': 'north',
        'steward-boot': randomUUID(),
      };
      const response = await fetch(`http://127.0.0.1:${service.port}/runner/checkIn`, {
        method: 'POST',
        headers: { ...identity, ...version },
        body: JSON.stringify(firstCheckIn),
      });

      assert.equal(response.status, 426);
      assert.match(await response.text(), new RegExp(`Upgrade Steward on the ${older}`));
      assert.equal(await findRunner(db, 'north'), undefined);
    });
  }

  for (const [status, body, message] of [
    [200, '{}', /Upgrade Steward on the service/],
    [426, 'Upgrade the runner.', /Upgrade the runner/],
  ]) {
    it(`stops a runner for good when a service of another version answers ${status}`, async () => {
      const other = await listen(
        createServer((_, response) => response.writeHead(status).end(body)),
        loopback,
      );
      await assert.rejects(checkIn(other), { name: 'SetupError', message }).finally(() => other.close());
    });
  }
});

describe("a remote runner's model requests", () => {
  it('are recorded once after the line was down, and none is admitted before that', async () => {
    const { ledger } = await memoryLedger(0, { ...budgets, ticketCost: 1 });
    const tokens = new Map([['STEWARD_RUNNER_TOKEN_NORTH', runnerToken]]);
    const serve = (port) =>
      serveRunners(
        { ledger, redact, keepDirectories: 1000 },
        { ...loopback, port, patience: 9000, tokens, temporal },
      );
    let service = await serve(0);
    try {
      const url = `http://127.0.0.1:${service.port}`;
      const control = await remoteControl({ name: 'north', service: url }, { runnerToken, redact });
      await control.checkIn({ first: false, maxWorkers: 1, tickets: [] });
      const id = await accept(ledger);
      assert.equal(await control.recordRequest(id, modelRequest({ id: 'a', estimated: true })), undefined);

      await service.close();
      await control.recordRequest(id, modelRequest({ id: 'a', cost: 1 }));
      const admitted = control.admitRequest(id);
      service = await serve(service.port);

      assert.equal(await admitted, 'ticketCost');

      await service.close();
      await control.recordRequest(id, modelRequest({ cost: 2 }));
      await ledger.transact((tx) => apply(tx, id, undefined, { kind: 'runnerLost', runner: 'north' }));
      service = await serve(service.port);
      await eventually(() =>
        control.checkIn({ first: false, maxWorkers: 0, tickets: [] }).catch(() => undefined),
      );

      const { cost, requests } = await readAccountUsage(ledger.db, id);
      assert.deepEqual([cost, requests], [3, 2]);

      // As after a restore, whose ledger lacks the ticket.
      await control.recordRequest('T-99', modelRequest({ cost: 4 }));
      await control.checkIn({ first: false, maxWorkers: 0, tickets: [] });
      assert.deepEqual(
        [(await usageToday(ledger.db)).cost, (await readAccountUsage(ledger.db, 'T-99')).cost],
        [7, 0],
      );
    } finally {
      await service.close();
      await ledger.close();
    }
  });
});
