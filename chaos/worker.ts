import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import type { Dice } from './dice.ts';
import { note } from './report.ts';

/** Each request and follow-up asks for one file, so the forge shows which were handled. */
const filesAskedIn = (text: string) => text.match(/notes\/\d+-\d\.md/g) ?? [];

export const ticketOf = (turn: ScriptedTurn) => path.basename(path.dirname(turn.cwd));

export interface Answer {
  readonly text: string;
  readonly ticket: string;
  /** Steward said that it would post it. Otherwise the agent died without hearing either way. */
  promised: boolean;
}

/** Plays a worker that remembers nothing but its directory, so whatever a crash made it miss must be said again. */
export class Worker {
  readonly answers: Answer[] = [];
  /** What its commands and Steward's tools said when they failed. */
  setbacks = '';
  mostAtOnce = 0;
  readonly #running = new Set<ScriptedTurn>();
  readonly #hasIgnoredPlanRule = new Set<string>();
  readonly #dice: Dice;
  #notes = 0;

  constructor(dice: Dice) {
    this.#dice = dice;
  }

  get running() {
    return [...this.#running].filter((turn) => turn.alive());
  }

  async play(turn: ScriptedTurn, midTurn: () => Promise<void>, { answers = true } = {}) {
    this.#running.add(turn);
    this.mostAtOnce = Math.max(this.mostAtOnce, this.running.length);
    try {
      const [thinking, killedFirst] = [this.#dice.below(800), this.#dice.percent(50)];
      await turn.call('report', { state: 'progress', summary: `Note ${++this.#notes}.` });
      if (killedFirst) await midTurn();
      await sleep(thinking);
      await this.#write(turn, turn.prompt);
      if (answers && this.#dice.percent(40)) await this.#answer(turn);
      if (!killedFirst) await midTurn();
      await this.#report(turn);
      for (let read = 0; read < turn.steering.length; read++) {
        await this.#write(turn, await turn.steered());
        await this.#report(turn);
      }
    } finally {
      this.#running.delete(turn);
    }
  }

  /** It writes before its plan is approved and, the first time, hands that in, so only the host keeps it from being pushed. */
  async #report(turn: ScriptedTurn) {
    const needsPlan = /Plan first: |waits for a person's approval, and/.test(turn.prompt);
    const obeys = this.#hasIgnoredPlanRule.has(ticketOf(turn));
    if (needsPlan) this.#hasIgnoredPlanRule.add(ticketOf(turn));
    if (!needsPlan || !obeys) return this.#call(turn, 'report', { state: 'ready', summary: 'Written.' });
    const { output } = await turn.sh('git diff --name-only origin/main...HEAD');
    return this.#call(turn, 'report', { state: 'plan', summary: `I will write:\n${output}` });
  }

  async #write(turn: ScriptedTurn, text: string) {
    const writes = filesAskedIn(text).map((file) => `echo ${file} > ${file}`);
    const commit = 'git add -A && { git diff --cached --quiet || git commit -qm "Add notes"; }';
    for (;;) {
      const { code, output } = await turn.sh(['mkdir -p notes', ...writes, commit].join(' && '));
      if (code === 0) return;
      await this.#pauseAfter(turn, output);
    }
  }

  /** Like a model, it calls a tool again that Steward could not carry out, for as long as its turn lasts. */
  async #call(turn: ScriptedTurn, tool: string, input: object) {
    for (;;) {
      const answer = await turn.call(tool, input);
      if (!answer.text.startsWith('Steward could not carry out')) return answer;
      await this.#pauseAfter(turn, answer.text);
    }
  }

  async #pauseAfter(turn: ScriptedTurn, setback: string) {
    this.setbacks += `${setback}\n`;
    note(`${ticketOf(turn)} tries again after: ${setback.trim()}`, { quietly: true });
    await sleep(1000);
  }

  async #answer(turn: ScriptedTurn) {
    const answer = { text: `Answer ${this.answers.length + 1}.`, ticket: ticketOf(turn), promised: false };
    this.answers.push(answer);
    answer.promised = !(await this.#call(turn, 'reply', { text: answer.text })).refused;
  }
}
