import { batchDetail } from '../src/app/queries/batches.ts';
import { coversName } from '../src/domain/repository.ts';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import { eventually } from '../test/support/eventually.ts';
import type { TestForge } from '../test/support/forges.ts';
import type { Steward } from '../test/support/steward.ts';
import type { Finding } from './findings.ts';
import { ticketOf } from './worker.ts';

/** No story's number is as high. */
const firstNumber = 900;

/** The operator's batches. Each must leave exactly one pull request in each of its repositories. */
export class Batches {
  readonly started: { id: string; pattern: string; file: string }[] = [];
  readonly tickets: string[] = [];
  readonly #steward: Steward;
  readonly #forge: TestForge;
  readonly #isOfBatch = new Map<string, boolean>();

  constructor(steward: Steward, forge: TestForge) {
    this.#steward = steward;
    this.#forge = forge;
  }

  async start(pattern: string) {
    const file = `notes/${firstNumber + this.started.length}-0.md`;
    const { id } = await this.#steward.json('ask', '--yes', '--repository', pattern, `Write ${file}`);
    this.started.push({ id, pattern, file });
  }

  /** Only a fresh session's prompt has the request. A restore may give a ticket's id to another. */
  owns(turn: ScriptedTurn) {
    const number = /notes\/(\d+)-0\.md/.exec(turn.prompt)?.[1];
    if (number) this.#isOfBatch.set(ticketOf(turn), Number(number) >= firstNumber);
    return this.#isOfBatch.get(ticketOf(turn)) === true;
  }

  /** A restore pauses those that were under way. */
  async goOnAfter(problems: { kind: string; message: string }[]) {
    for (const { kind, message } of problems)
      if (kind === 'batchPaused') await this.#steward.run('retry', message.split(' ')[0]);
  }

  /** Waits for each to finish. Too many crashes in a row block a ticket, as they should, so the operator retries that. */
  async finish() {
    for (const { id } of this.started) {
      const isOver = async () => {
        const { state, members } = await batchDetail(await this.#steward.db(), id);
        if (
          !members.some((member) => member.state === 'failed' && /crashed or was cut off/.test(member.detail))
        )
          return state !== 'running';
        await this.#steward.run('retry', id);
        return false;
      };
      await eventually(isOver, { what: `${id} to finish`, timeout: 120_000 });
    }
  }

  async findings() {
    const findings: Finding[] = [];
    for (const { id, pattern, file } of this.started) {
      const { members } = await batchDetail(await this.#steward.db(), id);
      this.tickets.push(...members.flatMap(({ ticket }) => ticket ?? []));
      for (const repository of this.#forge.repositories) {
        const name = repository.repository;
        const pulls = repository
          .pulls()
          .filter((pull) => repository.git.run(['ls-tree', pull.head(), file]) !== '');
        const wanted = coversName(pattern, name) ? 1 : 0;
        const member = members.find((each) => each.repository === name);
        // A restored ledger that has no ticket for it can only point to it.
        const shown =
          member?.state === 'review' ? member.pullRequest : member?.state === 'skipped' && member.detail;
        const what = `pull requests of ${id} in ${name}: ${pulls.length}. It shows ${JSON.stringify(member)}`;
        if (pulls.length !== wanted)
          findings.push({ kind: pulls.length < wanted ? 'lost' : 'duplicated', what });
        else if (wanted && !String(shown).includes(pulls[0].url)) findings.push({ kind: 'broken', what });
      }
    }
    return findings;
  }
}
