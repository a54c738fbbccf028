import { setTimeout as sleep } from 'node:timers/promises';
import { startTestForge, type TestForge } from '../test/support/forges.ts';
import { processesOf } from '../test/support/processes.ts';
import { type Slack, startSlack } from '../test/support/slack/index.ts';
import { Stage } from '../test/support/stage.ts';
import { merged, type Tree } from '../test/support/steward.ts';
import { settleTime } from './faults.ts';
import { label } from './labels.ts';
import { Machines } from './machines.ts';
import { Model } from './model.ts';
import { Moments } from './moments.ts';
import { copyProgram } from './program.ts';
import { scheduleOn } from './schedules.ts';
import { allowedOnSlack, setUpSlack } from './slack.ts';
import { hasOwnMounts, mountDisk, unmountDisk } from './small-disks.ts';

export interface WorldOptions {
  readonly forge: 'github' | 'gitea';
  readonly repositories: number;
  readonly withoutLooking: boolean;
  /** The slots of the service, and of each runner by its name. Without them the world is the flood's. */
  readonly slots?: Readonly<Record<string, number>>;
}

/** The built service and its runners, and all that they talk to. */
export class World {
  readonly stage = new Stage();
  readonly machines = new Machines();
  readonly model = new Model();
  readonly moments = new Moments();
  forge: TestForge;
  slack: Slack;
  #program: Awaited<ReturnType<typeof copyProgram>>;

  async open({ forge: forgeName, repositories, withoutLooking, slots }: WorldOptions) {
    const { stage, machines, model } = this;
    const { service: maxWorkers, ...runners } = slots ?? {};
    this.#program = await copyProgram({ withoutLooking });
    const forge = (this.forge = await startTestForge(forgeName, repositories));
    const slack = (this.slack = await startSlack());
    await model.start(this.moments);

    const times = {
      pollInterval: '1s',
      writeInterval: '0s',
      settleTime: `${settleTime}ms`,
      requestTimeout: '5s',
    };
    const common: Tree = {
      github: undefined,
      [forge.section]: { ...forge.settings, ...times },
      slack: setUpSlack(slack, forge),
      policy: { allow: ['owner', 'writer', ...allowedOnSlack], labels: [label] },
    };
    const own = slots
      ? { ...model.settings, maxWorkers, schedules: [scheduleOn(forge.repositories[0])] }
      : // The flood's worker reads nothing and says nothing, and its turn must last.
        { budgets: { steering: '1h', silence: '1h' } };
    await stage.setUp({ embedded: true, thrifty: slots !== undefined, settings: merged(common, own) });

    const { steward } = stage;
    steward.program = this.#program.main;
    delete steward.env.GITHUB_TOKEN;
    Object.assign(steward.env, forge.env, slack.env, model.env);
    await machines.setUp(steward, runners);
    if (hasOwnMounts) for (const machine of machines.all) await mountDisk(machine.steward);
    await machines.start();
  }

  /** Stops the service and its runners, and gives the processes that they leave. */
  async stop() {
    const stewards = this.machines.all.map(({ steward }) => steward);
    const stopping = Promise.all(stewards.map((steward) => steward.stop()));
    await Promise.race([stopping, sleep(60_000, undefined, { ref: false })]);
    return stewards.flatMap(processesOf);
  }

  async close() {
    for (const { steward } of this.machines.all.toReversed()) {
      await steward.stop('SIGKILL');
      if (hasOwnMounts) unmountDisk(steward);
    }
    for (const { steward } of this.machines.runners) await steward.close();
    await this.stage.close();
    await this.model.close();
    await this.forge?.close();
    await this.slack?.close();
    await this.#program?.remove();
  }
}
