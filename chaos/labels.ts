import type { ScriptedTurn } from '../test/support/agent/index.ts';
import type { TestForge, ThreadView } from '../test/support/forges.ts';
import type { Finding } from './findings.ts';
import { saidOn, type Story } from './story.ts';
import { ticketOf } from './worker.ts';

export const label = 'noted';
export const labelPath = /\/issues\/\d+\/labels$/;

/** Each turn asks for the same label, which must reach the ticket's thread in exactly one write. */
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
    const findings = stories.flatMap((story) =>
      story.threads.flatMap((thread) => this.#findingsOn(story, thread)),
    );
    return this.written > 0 ? findings : [...findings, { kind: 'lost', what: 'No label was ever set.' }];
  }

  #findingsOn(story: Story, thread: ThreadView): Finding[] {
    const { repository, ticket } = story;
    // GitHub is written to by id, and Gitea by name.
    const home = 'id' in repository ? `(${repository.id}|${repository.repository})` : repository.repository;
    const own = new RegExp(`/${home}/issues/${thread.number}/labels$`);
    const count = this.#writes.filter((path) => own.test(path)).length;
    const what = `labellings of #${thread.number} for ${story.name}: ${count}`;
    if (count > 1) return [{ kind: 'duplicated', what, story }];
    // A forgotten ticket's successor may have been asked for on the pull request, and then labels that.
    const isOrigin = saidOn(thread).some((text) => text.startsWith(`On it, as ${ticket}.`));
    return count === 0 && isOrigin && this.#promised.has(ticket) ? [{ kind: 'lost', what, story }] : [];
  }
}
