import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { sql } from 'kysely';
import { eventually } from '../../test/support/eventually.ts';
import type { Machine, Machines } from '../machines.ts';
import { fillDisk } from '../small-disks.ts';
import type { Worker } from '../worker.ts';
import { countFromNow, type Outage } from './outage.ts';

const noRoom = /disk is full|disk I\/O|No space left|Out of diskspace|ENOSPC/i;

/** The disk of the service or of a runner is filled to its last block, while a worker is at work on it. */
export function fullDisk(whose: 'the service' | 'a runner', machines: Machines, worker: Worker): Outage {
  let filled: { machine: Machine; ballast: string; from: number };
  let failures: (() => number)[] = [];
  return {
    title: `Full disks of ${whose}`,
    lasts: 6000,
    fits: (turn) => machines.service.runs(turn) === (whose === 'the service'),
    async begin(turn) {
      const machine = machines.of(turn) ?? assert.fail(`No machine has ${turn.cwd}`);
      failures = [() => machine.steward.output, () => worker.setbacks].map((log) =>
        countFromNow(log, noRoom),
      );
      filled = { machine, from: Date.now(), ballast: await fillDisk(machine.steward) };
    },
    effects: () => ({
      [`writes that failed on ${whose}`]: failures.reduce((sum, count) => sum + count(), 0),
    }),
    async end() {
      await rm(filled.ballast);
      filled.machine.stalls.push({ from: filled.from, to: Date.now() });
    },
  };
}

/** SQLite writes over its log from the start, so a full disk stops it only once that must grow. Here it is emptied first. */
export function fullLedgerDisk(machines: Machines, worker: Worker): Outage {
  const { steward } = machines.service;
  const disk = fullDisk('the service', machines, worker);
  let failures: () => number;
  return {
    ...disk,
    title: 'Full disks that stop the ledger',
    async begin(turn) {
      const db = await steward.db();
      const isEmptied = async () =>
        (await sql`pragma wal_checkpoint(truncate)`.execute(db)).rows[0].busy === 0;
      await eventually(isEmptied, { what: "the ledger's log to be emptied" });
      failures = countFromNow(() => steward.output, /database or disk is full/);
      await disk.begin(turn);
    },
    effects: () => ({ 'transactions that failed': failures() }),
  };
}
