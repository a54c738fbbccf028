import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../test/support/eventually.ts';
import { type Figures, note } from '../report.ts';
import type { World } from '../world.ts';
import type { Worker } from '../worker.ts';
import { forgeOutage } from './forge.ts';
import { fullDisk, fullLedgerDisk } from './full-disk.ts';
import { modelOutage } from './model.ts';
import type { Outage } from './outage.ts';
import { temporalOutage } from './temporal.ts';

export const outageNames = [
  'forge',
  'model',
  'temporal',
  'service-disk',
  'ledger-disk',
  'runner-disk',
] as const;

export type OutageName = (typeof outageNames)[number];

/** Lets one outage at a time run its course. One that has no effect fails the campaign. */
export class Outages {
  readonly #world: World;
  readonly #all: Record<OutageName, Outage>;
  readonly #effects = new Map<OutageName, Record<string, number>>();

  constructor(world: World, worker: Worker) {
    const { forge, model, machines } = world;
    this.#world = world;
    this.#all = {
      forge: forgeOutage(forge),
      model: modelOutage(model, machines.service.steward),
      temporal: temporalOutage(machines),
      'service-disk': fullDisk('the service', machines, worker),
      'ledger-disk': fullLedgerDisk(machines, worker),
      'runner-disk': fullDisk('a runner', machines, worker),
    };
  }

  async cause(name: OutageName, onBegun: () => void) {
    const { moments, slack } = this.#world;
    const outage = this.#all[name];
    await moments.strikeAt('turn', outage.fits ?? (() => true), async (turn) => outage.begin(turn));
    note(`The outage "${name}" began.`);
    onBegun();
    const hasStruck = async () => {
      this.#effects.set(name, await outage.effects());
      return Object.values(this.#effects.get(name)).every((count) => count > 0);
    };
    try {
      await sleep(outage.lasts);
      await eventually(hasStruck, { what: `the outage "${name}" to strike`, timeout: 60_000 });
    } finally {
      await outage.end();
    }
    note(`The outage "${name}" ended.`);
    // Slack tries an event again that Steward could not take.
    void slack.events.deliverAgain();
  }

  figures(): Figures {
    const rows = outageNames.flatMap((name) => [
      [this.#all[name].title, Number(this.#effects.has(name))],
      ...Object.entries(this.#effects.get(name) ?? {}).map(([effect, count]) => [`  ${effect}`, count]),
    ]);
    return Object.fromEntries(rows);
  }
}
