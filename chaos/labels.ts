import type { ScriptedTurn } from '../test/support/agent/index.ts';
import type { TestForge } from '../test/support/forges.ts';
import type { Finding } from './findings.ts';
import type { Story } from './story.ts';
import { ticketOf } from './worker.ts';

export const label = 'noted';
export const labelPath = /\/issues\/\d+\/labels$/;

/** Each turn asks for the same label, which must reach its issue in exactly one write. */
export class Labels {
  readonly #forge: TestForge;
  readonly #promised = new Set<string>();
  readonly #writes: string[] = [];

  constructor(forge: TestForge) {
    this.#forge = forge;
    forge.faults.afterStore({ method: 'POST', path: labelPath }, ({ path }) => void this.#writes.push(path));
  }

  get written() {
    return this.#writes.length;
  }

  async create() {
    for (const repository of this.#forge.repositories)
      await repository.as('owner').rest('POST', 'labels', { name: label, color: '#336699' });
  }

  async askFor(turn: ScriptedTurn) {
    if (!(await turn.call('label', { labels: [label] })).refused) this.#promised.add(ticketOf(turn));
  }

  /** What was still unsent went with the ledger. */
  noteLoss() {
    this.#promised.clear();
  }

  findings(stories: readonly Story[]): Finding[] {
    const findings = stories.flatMap((story): Finding[] => {
      const { repository, issue } = story;
      // GitHub is written to by id, and Gitea by name.
      const home = 'id' in repository ? `(${repository.id}|${repository.repository})` : repository.repository;
      const own = new RegExp(`/${home}/issues/${issue.number}/labels$`);
      const count = this.#writes.filter((path) => own.test(path)).length;
      const what = `labellings of ${story.name}: ${count}`;
      if (count > 1) return [{ kind: 'duplicated', what, story }];
      return count === 0 && this.#promised.has(story.ticket) ? [{ kind: 'lost', what, story }] : [];
    });
    return this.written > 0 ? findings : [...findings, { kind: 'lost', what: 'No label was ever set.' }];
  }
}
