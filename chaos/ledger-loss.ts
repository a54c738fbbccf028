import type { ScriptedTurn } from '../test/support/agent/index.ts';
import { eventually } from '../test/support/eventually.ts';
import type { Batches } from './batches.ts';
import { postsOf } from './findings.ts';
import type { Labels } from './labels.ts';
import type { People } from './people.ts';
import { type Figures, note } from './report.ts';
import { loseStateAndRestore } from './restore.ts';
import type { Worker } from './worker.ts';
import type { World } from './world.ts';

/** The ledger is lost and its backup restored. What only the ledger knew is excused, and people read what `status` lists. */
export class LedgerLoss {
  /** The runners' turns from before, of which the restored ledger cannot know. They take no slot, and must end soon. */
  lingering: readonly ScriptedTurn[] = [];
  readonly #world: World;
  readonly #people: People;
  readonly #worker: Worker;
  readonly #counts = { listed: 0, askedAgain: 0, unsent: 0 };

  constructor(world: World, people: People, worker: Worker) {
    this.#world = world;
    this.#people = people;
    this.#worker = worker;
  }

  async suffer(labels: Labels, batches: Batches) {
    const { machines, stage } = this.#world;
    const { stories } = this.#people;
    await loseStateAndRestore(machines.service);
    this.lingering = stage.agent.turns.filter((turn) => turn.alive());
    for (const story of stories) story.noteLoss();
    labels.noteLoss();
    this.#excuseUnsentAnswers();
    await machines.service.start();

    const { problems } = await stage.steward.json('status');
    await batches.goOnAfter(problems);
    const listing = problems.find(({ kind }) => kind === 'forgotten')?.message ?? '';
    this.#counts.listed = listing.match(/^T-\d+/gm)?.length ?? 0;
    for (const story of stories) this.#counts.askedAgain += await story.readListing(listing);
    note(`Restored the backup. ${listing}`);
    const what = 'the turns from before the restore to end';
    await eventually(() => this.lingering.every((turn) => !turn.alive()), { what, timeout: 30_000 });
  }

  figures(): Figures {
    return {
      'Tickets listed after the restore': this.#counts.listed,
      '  no longer followed': this.#people.stories.filter(({ isForgotten }) => isForgotten).length,
      '  follow-ups answered, not pushed, and asked again': this.#counts.askedAgain,
      '  answers still unsent in the lost ledger': this.#counts.unsent,
      "  runners' turns that outlasted it": this.lingering.length,
    };
  }

  #excuseUnsentAnswers() {
    const replies = this.#people.replies();
    for (const answer of this.#worker.answers) {
      if (!answer.promised || postsOf(replies, answer.text) > 0) continue;
      answer.promised = false;
      this.#counts.unsent += 1;
    }
  }
}
