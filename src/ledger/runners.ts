import { type Capacity, ownRunner } from '../domain/slots.ts';
import type { Db } from './database.ts';
import { allOutages, runnerCaller } from './outages.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

export type RunnerRow = Schema['runners'];

/** Milliseconds between a runner's check-ins. One that has missed three is away. */
export const checkInInterval = 2000;

export function isPresent({ seen_at }: RunnerRow, now: number): boolean {
  return now - seen_at < 4 * checkInInterval;
}

/** Those on other machines, present or not. */
export function remoteRunners(db: Db): Promise<RunnerRow[]> {
  return db.selectFrom('runners').selectAll().orderBy('name').execute();
}

export function findRunner(db: Db, name: string): Promise<RunnerRow | undefined> {
  return db.selectFrom('runners').selectAll().where('name', '=', name).executeTakeFirst();
}

/** Of the runners that are present, the service's own first. */
export async function readCapacities({
  db,
  now,
  maxWorkers,
}: Pick<Tx, 'db' | 'now' | 'maxWorkers'>): Promise<Capacity[]> {
  const holders = await ticketsWithSlot(db, 'held');
  const present = (await remoteRunners(db)).filter((row) => isPresent(row, now));
  const down = new Set((await allOutages(db)).map(({ caller }) => caller));
  return [{ name: ownRunner, max_workers: maxWorkers }, ...present].map(({ name, max_workers }) => ({
    runner: name,
    maxWorkers: max_workers,
    held: holders.filter(({ runner }) => runner === name).length,
    isModelDown: down.has(runnerCaller(name)),
  }));
}

/** The tickets that cannot go on without their runner: it has their processes, or they wait for its slot. */
export async function ticketsNeedingRunners(db: Db): Promise<{ id: string; runner: string }[]> {
  const tickets = db.selectFrom('tickets').select(['id', 'runner']);
  const rows = await tickets
    .where('active', '=', 1)
    .union(tickets.where('slot', '=', 'wanted'))
    .execute();
  return rows.flatMap(({ id, runner }) => (runner === null ? [] : [{ id, runner }]));
}

export function ticketsWithSlot(db: Db, slot: 'held' | 'wanted'): Promise<{ runner: string | null }[]> {
  return db.selectFrom('tickets').select('runner').where('slot', '=', slot).execute();
}

export async function ticketsWithDirectoryOn(db: Db, runner: string): Promise<string[]> {
  const tickets = db.selectFrom('tickets').select('id').where('has_directory', '=', 1);
  return (await tickets.where('runner', '=', runner).execute()).map(({ id }) => id);
}

export async function storeRunner(db: Db, runner: RunnerRow): Promise<void> {
  await db.replaceInto('runners').values(runner).execute();
}

export async function removeRunner(db: Db, name: string): Promise<void> {
  await db.deleteFrom('runners').where('name', '=', name).execute();
}

/** No process holds the runner's name, so the next to check in takes it. */
export const unknownBoot = '';

/** After a restore, since a runner may have been started anew after the backup. */
export async function forgetBoots(db: Db): Promise<void> {
  await db.updateTable('runners').set({ boot: unknownBoot }).execute();
}

/** Changes when each runner counts as lost. */
export async function moveDeadlines(db: Db, change: (lostAt: number) => number): Promise<void> {
  for (const runner of await remoteRunners(db))
    await db
      .updateTable('runners')
      .set({ lost_at: change(runner.lost_at) })
      .where('name', '=', runner.name)
      .execute();
}
