import { ownRunner } from '../../domain/slots.ts';
import type { Db } from '../../ledger/database.ts';
import { isPresent, remoteRunners, ticketsWithSlot } from '../../ledger/runners.ts';

export interface RunnerView {
  readonly name: string;
  readonly present: boolean;
  readonly held: number;
  /** Null for the service's own while the settings cannot be read. */
  readonly max: number | null;
}

export interface SlotUse {
  /** `max` adds up the runners that are present. A person's wake may hold one more on each. */
  readonly slots: { readonly held: number; readonly wanted: number; readonly max: number | null };
  /** The service's own comes first. */
  readonly runners: RunnerView[];
}

/** A stopped ticket keeps its slot until its processes are dead, so the open ones do not tell. */
export async function querySlotUse(db: Db, maxWorkers: number | undefined): Promise<SlotUse> {
  const holders = await ticketsWithSlot(db, 'held');
  const { length: wanted } = await ticketsWithSlot(db, 'wanted');
  const remote = (await remoteRunners(db)).map((row) => ({
    name: row.name,
    present: isPresent(row, Date.now()),
    max: row.max_workers,
  }));
  const remoteSlots = remote.reduce((sum, { present, max }) => sum + (present ? max : 0), 0);
  return {
    slots: { held: holders.length, wanted, max: maxWorkers === undefined ? null : maxWorkers + remoteSlots },
    runners: [{ name: ownRunner, present: true, max: maxWorkers ?? null }, ...remote].map((runner) => ({
      ...runner,
      held: holders.filter((holder) => holder.runner === runner.name).length,
    })),
  };
}

export function slotsInWords({ held, max }: { held: number; max: number | null }): string {
  if (max === null) return `${held} ${held === 1 ? 'slot' : 'slots'} in use`;
  const extra = held > max ? `, and ${held - max} extra` : '';
  return `${Math.min(held, max)} of ${max} ${max === 1 ? 'slot' : 'slots'} in use${extra}`;
}
