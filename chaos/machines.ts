import { existsSync } from 'node:fs';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import { eventually } from '../test/support/eventually.ts';
import { freePort } from '../test/support/ports.ts';
import { thriftyEnv } from '../test/support/stage.ts';
import { Steward } from '../test/support/steward.ts';

const tokenOf = (name: string) => `the-token-of-the-runner-${name}`;

/** The process of the service or of a runner, and its supervisor. */
export class Machine {
  readonly name: string;
  readonly steward: Steward;
  readonly killedAt: number[] = [];
  /** When it could record nothing, as it was down or its disk was full. */
  readonly stalls: { from: number; to: number }[] = [];
  startedAt = 0;
  #isUp = false;

  constructor(name: string, steward: Steward) {
    this.name = name;
    this.steward = steward;
  }

  get slots() {
    return this.steward.settings.maxWorkers as number;
  }

  get hasDiedByItself() {
    return this.#isUp && !existsSync(`/proc/${this.steward.pid}`);
  }

  runs(turn: ScriptedTurn) {
    return turn.cwd.startsWith(`${this.steward.dir}/`);
  }

  tryToStart() {
    this.startedAt = Date.now();
    return this.steward.start(this.steward.settings.runner ? 'runner' : 'start');
  }

  /** A start is refused while what it needs is failing, and a supervisor tries again. */
  async start() {
    const what = `a start of ${this.name}`;
    await eventually(() => this.tryToStart().then(() => true), { what, timeout: 120_000 });
    this.#isUp = true;
    const from = this.killedAt.at(-1);
    if (from) this.stalls.push({ from, to: Date.now() });
  }

  async kill() {
    this.#isUp = false;
    this.killedAt.push(Date.now());
    await this.steward.stop('SIGKILL');
  }
}

/** The service and its runners, each in a folder of its own. */
export class Machines {
  readonly all: Machine[] = [];

  get service() {
    return this.all[0];
  }

  get runners() {
    return this.all.slice(1);
  }

  of(turn: ScriptedTurn) {
    return this.all.find((machine) => machine.runs(turn));
  }

  /** A runner gets the service's agent, and of its variables only those that the agent names. */
  async setUp(service: Steward, slotsByRunner: Readonly<Record<string, number>>) {
    const port = await freePort();
    this.all.push(new Machine('service', service));
    for (const [name, maxWorkers] of Object.entries(slotsByRunner)) {
      const { agent } = service.settings;
      const keys = Object.fromEntries(agent.env.map((key: string) => [key, service.env[key]]));
      const runner = await Steward.create(
        { runner: { name, service: `http://127.0.0.1:${port}` }, maxWorkers, agent },
        { ...thriftyEnv, ...keys, STEWARD_RUNNER_TOKEN: tokenOf(name) },
      );
      Object.assign(runner, { program: service.program, nodeFlags: service.nodeFlags });
      this.all.push(new Machine(name, runner));
      service.env[`STEWARD_RUNNER_TOKEN_${name.toUpperCase()}`] = tokenOf(name);
      await service.configure({ runners: { port } });
    }
  }

  async start() {
    await this.service.start();
    await Promise.all(this.runners.map((runner) => runner.start()));
  }
}
