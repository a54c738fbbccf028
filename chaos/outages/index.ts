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

/** A disk can be full while nothing writes to it, as when a worker only hands in a plan. */
const attempts = 4;
const longestOvertime = 10_000;

/** Lets one outage at a time run its course. One that has no effect fails the campaign. */
export class Outages {
  readonly #world: World;
  readonly #all: Record<OutageName, Outage>;
  readonly #begun: OutageName[] = [];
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
    for (let attempt = 1; attempt <= attempts; attempt++) if (await this.#attempt(name, onBegun)) return;
    throw new Error(`The outage "${name}" never struck: ${JSON.stringify(this.#effects.get(name))}`);
  }

  /** Says whether each of its effects was seen. */
  async #attempt(name: OutageName, onBegun: () => void) {
    const { moments, slack } = this.#world;
    const outage = this.#all[name];
    await moments.strikeAt('turn', outage.fits ?? (() => true), async (turn) => outage.begin(turn));
    note(`The outage "${name}" began.`);
    this.#begun.push(name);
    onBegun();
    await sleep(outage.lasts);
    const showsAll = async () => {
      this.#effects.set(name, await outage.effects());
      return Object.values(this.#effects.get(name)).every((count) => count > 0);
    };
    const hasStruck = await eventually(showsAll, { timeout: longestOvertime }).catch(() => false);
    await outage.end();
    note(`The outage "${name}" ended.`);
    // Slack tries an event again that Steward could not take.
    void slack.events.deliverAgain();
    return hasStruck;
  }

  figures(): Figures {
    const rows = outageNames.flatMap((name) => [
      [this.#all[name].title, this.#begun.filter((each) => each === name).length],
      ...Object.entries(this.#effects.get(name) ?? {}).map(([effect, count]) => [`  ${effect}`, count]),
    ]);
    return Object.fromEntries(rows);
  }
}
