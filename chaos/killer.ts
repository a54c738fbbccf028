import { setTimeout as sleep } from 'node:timers/promises';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import { eventually } from '../test/support/eventually.ts';
import { embeddedServerOf } from '../test/support/processes.ts';
import type { Steward } from '../test/support/steward.ts';
import type { Dice } from './dice.ts';
import { note } from './report.ts';
import { ticketOf, type Worker } from './worker.ts';

export const moments = {
  turn: 'during a turn',
  eval: 'during an Eval',
  delivery: 'during a delivery',
  stored: 'between a stored write and its answer',
  start: 'while starting',
  any: 'at any moment',
};

export type Moment = keyof typeof moments;

export interface Kill {
  readonly victim: 'service' | 'agent' | 'Temporal';
  readonly moment: Moment;
}

/** An agent that dies four times running fails its ticket, as it should. */
const agentKillsPerTicket = 2;
const timeoutMs = 120_000;

/** Makes one kill at a time, at its moment, and brings the service back as a supervisor would. */
export class Killer {
  readonly done: Kill[] = [];
  /** Milliseconds from a new process's start to the prompt of each turn that died with the old one. */
  readonly recoveries: number[] = [];
  readonly #steward: Steward;
  readonly #worker: Worker;
  readonly #dice: Dice;
  readonly #agentKills = new Map<string, number>();
  readonly #interrupted = new Set<string>();
  #armed: { kill: Kill; landed: (kill: Promise<unknown>) => void } | undefined;
  #startedAt = 0;

  constructor(steward: Steward, worker: Worker, dice: Dice) {
    this.#steward = steward;
    this.#worker = worker;
    this.#dice = dice;
  }

  get isWaiting() {
    return this.#armed !== undefined;
  }

  async make(kill: Kill) {
    const { victim, moment } = kill;
    if (moment === 'any' || moment === 'start') {
      await sleep(this.#dice.below(1500));
      await this.#strike(kill);
    } else {
      await new Promise((landed) => (this.#armed = { kill, landed }));
    }
    if (moment === 'start') {
      this.done.push({ victim, moment: 'any' });
      const starting = this.#start().catch(() => undefined);
      await sleep(this.#dice.below(2500));
      await this.#strike(kill);
      await starting;
    }
    this.done.push(kill);
    if (victim === 'service') await this.#restart();
  }

  /** Starts the service after a restore, whose ledger may owe the interrupted turns no longer. */
  startAfresh() {
    this.#interrupted.clear();
    return this.#restart();
  }

  /** Called at each moment that a kill may be waiting for. The caller goes on once the victim is dead. */
  async reach(moment: Moment, turn?: ScriptedTurn) {
    const armed = this.#armed;
    if (armed?.kill.moment !== moment || turn?.alive() === false) return;
    if (armed.kill.victim === 'agent' && moment === 'turn' && turn) {
      const kills = this.#agentKills.get(ticketOf(turn)) ?? 0;
      if (kills >= agentKillsPerTicket) return;
      this.#agentKills.set(ticketOf(turn), kills + 1);
    }
    this.#armed = undefined;
    const strike = this.#strike(armed.kill, turn);
    armed.landed(strike);
    await strike;
  }

  prompted(turn: ScriptedTurn) {
    if (this.#steward.pid && this.#interrupted.delete(ticketOf(turn)))
      this.recoveries.push(Date.now() - this.#startedAt);
  }

  async #strike({ victim }: Kill, turn?: ScriptedTurn) {
    note(`Killing ${victim}${turn ? ` in ${ticketOf(turn)}` : ''}`, { quietly: true });
    if (victim === 'service') {
      for (const running of this.#worker.running) this.#interrupted.add(ticketOf(running));
      await this.#steward.stop('SIGKILL');
    } else if (victim === 'agent') {
      // Its id is known only inside its sandbox, where it is the parent of its shell.
      await turn?.sh('kill -9 $PPID').catch(() => undefined);
      await turn?.dead();
    } else {
      const what = 'a Temporal server to kill';
      const pid = await eventually(() => embeddedServerOf(this.#steward), { what, timeout: timeoutMs });
      process.kill(pid, 'SIGKILL');
      await eventually(() => embeddedServerOf(this.#steward) !== pid, { what: 'Temporal to die' });
    }
  }

  #start() {
    this.#startedAt = Date.now();
    return this.#steward.start();
  }

  /** The next kill waits for the interrupted turns, or their times would say nothing. */
  async #restart() {
    // A start that the forge fails is refused, and a supervisor tries again.
    await eventually(() => this.#start().then(() => true), { what: 'a start', timeout: timeoutMs });
    const what = `a new turn for ${[...this.#interrupted].join(', ')}`;
    const haveTurns = async () => {
      // One that was cut off too often in a row is blocked, as it should be, and has no turn before a person asks for it.
      for (const id of this.#interrupted)
        if ((await this.#steward.ticket(id)).stage === 'blocked') this.#interrupted.delete(id);
      return this.#interrupted.size === 0;
    };
    await eventually(haveTurns, { what, timeout: timeoutMs });
  }
}
