import { setTimeout as sleep } from 'node:timers/promises';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import { eventually } from '../test/support/eventually.ts';
import { embeddedServerOf } from '../test/support/processes.ts';
import type { Dice } from './dice.ts';
import type { Machine, Machines } from './machines.ts';
import { type Moment, type Moments, moments } from './moments.ts';
import { type Figures, note } from './report.ts';
import { ticketOf, type Worker } from './worker.ts';

const victims = ['service', 'runner', 'agent', 'Temporal'] as const;

export interface Kill {
  readonly victim: (typeof victims)[number];
  readonly moment: Moment;
}

/** An agent that dies four times running fails its ticket, as it should. */
const agentKillsPerTicket = 2;
const timeoutMs = 120_000;
/** A figure and no check, since it depends on what else the machine is doing. */
const recoveryAim = 15_000;

export const runningTemporal = ({ service }: Machines) =>
  eventually(() => embeddedServerOf(service.steward), { what: 'a Temporal server', timeout: timeoutMs });

/** Makes one kill at a time, at its moment, and brings the service or the runner back. */
export class Killer {
  readonly done: Kill[] = [];
  /** Milliseconds from a new process's start to the prompt of each turn that died with the old one. */
  readonly #recoveries: number[] = [];
  readonly #machines: Machines;
  readonly #moments: Moments;
  readonly #worker: Worker;
  readonly #dice: Dice;
  readonly #agentKills = new Map<string, number>();
  readonly #interrupted = new Map<string, Machine>();

  constructor(machines: Machines, moments: Moments, worker: Worker, dice: Dice) {
    this.#machines = machines;
    this.#moments = moments;
    this.#worker = worker;
    this.#dice = dice;
  }

  /** A kill during a start takes another before it, and counts as two. */
  async make(kill: Kill) {
    const { victim, moment } = kill;
    const strike = (turn?: ScriptedTurn) => this.#strike(victim, turn);
    const machine = await (moment === 'any' || moment === 'start'
      ? sleep(this.#dice.below(1500)).then(() => strike())
      : this.#moments.strikeAt(moment, (turn) => this.#fits(victim, turn), strike));
    if (moment === 'start') {
      this.done.push({ victim, moment: 'any' });
      const starting = machine.tryToStart().catch(() => undefined);
      await sleep(this.#dice.below(victim === 'service' ? 2500 : 1000));
      await this.#killMachine(machine);
      await starting;
    }
    this.done.push(kill);
    if (machine) await this.#restart(machine);
  }

  prompted(turn: ScriptedTurn) {
    const machine = this.#interrupted.get(ticketOf(turn));
    if (!machine?.steward.pid) return;
    this.#interrupted.delete(ticketOf(turn));
    this.#recoveries.push(Date.now() - machine.startedAt);
  }

  figures(): Figures {
    const count = (fits: (kill: Kill) => boolean) => this.done.filter(fits).length;
    return {
      Kills: this.done.length,
      ...Object.fromEntries([
        ...victims.map((who) => [`  ${who}`, count(({ victim }) => victim === who)]),
        ...Object.entries(moments).map(([name, words]) => [
          `  ${words}`,
          count(({ moment }) => moment === name),
        ]),
      ]),
      "Start to an interrupted turn's prompt": { times: this.#recoveries },
      [`  over ${recoveryAim / 1000} s`]: this.#recoveries.filter((time) => time > recoveryAim).length,
    };
  }

  #fits(victim: Kill['victim'], turn?: ScriptedTurn) {
    if (victim === 'agent') return (this.#agentKills.get(ticketOf(turn)) ?? 0) < agentKillsPerTicket;
    return victim !== 'runner' || !turn || !this.#machines.service.runs(turn);
  }

  /** Gives the machine that is down now, if any. */
  async #strike(victim: Kill['victim'], turn?: ScriptedTurn) {
    const { service, runners } = this.#machines;
    if (victim === 'service') return this.#killMachine(service);
    if (victim === 'runner')
      return this.#killMachine(turn ? this.#machines.of(turn) : runners[this.#dice.below(runners.length)]);
    note(`Killing ${victim}${turn ? ` in ${ticketOf(turn)}` : ''}`, { quietly: true });
    if (victim === 'agent') {
      this.#agentKills.set(ticketOf(turn), (this.#agentKills.get(ticketOf(turn)) ?? 0) + 1);
      // Its id is known only inside its sandbox, where it is the parent of its shell.
      await turn.sh('kill -9 $PPID').catch(() => undefined);
      await turn.dead();
    } else {
      const pid = await runningTemporal(this.#machines);
      process.kill(pid, 'SIGKILL');
      await eventually(() => embeddedServerOf(service.steward) !== pid, { what: 'Temporal to die' });
    }
    return undefined;
  }

  async #killMachine(machine: Machine) {
    note(`Killing ${machine.name}`, { quietly: true });
    for (const turn of this.#worker.running)
      if (machine.runs(turn)) this.#interrupted.set(ticketOf(turn), machine);
    await machine.kill();
    return machine;
  }

  /** The next kill waits for the interrupted turns, or their times would say nothing. */
  async #restart(machine: Machine) {
    await machine.start();
    const what = `a new turn for ${[...this.#interrupted.keys()].join(', ')}`;
    const haveTurns = async () => {
      // One that was cut off too often in a row is blocked, as it should be, and has no turn before a person asks for it.
      for (const id of this.#interrupted.keys())
        if ((await this.#machines.service.steward.ticket(id)).stage === 'blocked')
          this.#interrupted.delete(id);
      return this.#interrupted.size === 0;
    };
    await eventually(haveTurns, { what, timeout: timeoutMs });
  }
}
