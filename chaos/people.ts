import { setTimeout as sleep } from 'node:timers/promises';
import type { ThreadView } from '../test/support/forges.ts';
import type { Branches } from './branches.ts';
import { Dice } from './dice.ts';
import { type Finding, repliesOn } from './findings.ts';
import { type Figures, seconds } from './report.ts';
import { SlackThread } from './slack.ts';
import { openIssue, Story } from './story.ts';
import type { World } from './world.ts';

/** With no kill and no reply for this long, what is still owed counts as lost. */
const standstill = 120_000;
/** After this long without a request, a kill that waits for its moment gets another. */
const patience = 4000;

export interface Pace {
  /** The requests that should have been made by now. */
  due(): number;
  /** Grows with each kill. */
  progress(): number;
  isOver(): boolean;
}

/** All who ask, follow up, approve and merge, and the outsiders who must get no reply. */
export class People {
  readonly stories: Story[] = [];
  readonly #outsiders: (ThreadView | SlackThread)[] = [];
  readonly #world: World;
  readonly #branches: Branches;
  readonly #seed: string;
  #wanted = 0;
  #askedAt = 0;

  constructor(world: World, branches: Branches, seed: string) {
    this.#world = world;
    this.#branches = branches;
    this.#seed = seed;
  }

  replies() {
    const inSlack = this.stories.flatMap(({ isOnSlack, issue }) => (isOnSlack ? issue.replies() : []));
    return [...repliesOn(this.#world.forge), ...inSlack];
  }

  /** One more request, whatever the pace. */
  askSoon() {
    this.#wanted = this.stories.length + 1;
  }

  /** Returns once the kills are over and all that was asked for is merged. */
  async play(pace: Pace, calledOff: AbortSignal) {
    let last = { progress: '', at: 0 };
    while (!calledOff.aborted) {
      const open = this.stories.filter(({ isOver }) => !isOver);
      if (this.stories.length < Math.max(pace.due(), this.#wanted) || this.#isStarved(open))
        await this.#ask();
      else if (pace.isOver() && open.length === 0) return;
      for (const story of open) await story.advance();
      await this.#branches.makeNamesakes(open);

      const dead = this.#world.machines.all.find((machine) => machine.hasDiedByItself);
      if (dead)
        throw new Error(`The process of ${dead.name} ended by itself: ${dead.steward.output.slice(-500)}`);
      const replies = open.flatMap(({ threads }) => threads.flatMap((thread) => thread.replies()));
      const progress = `${pace.progress()} ${open.length} ${replies.length}`;
      if (progress !== last.progress) last = { progress, at: Date.now() };
      if (Date.now() - last.at > standstill) throw new Error(`Nothing happened for ${seconds(standstill)}.`);
      await sleep(200);
    }
  }

  figures(): Figures {
    const sum = (count: (story: Story) => number) =>
      this.stories.reduce((total, story) => total + count(story), 0);
    return {
      Tickets: this.stories.length,
      '  asked for in Slack': sum(({ isOnSlack }) => Number(isOnSlack)),
      '  blocked for crashes in a row': sum(({ unblocked }) => unblocked),
      'Follow-ups': sum(({ asked }) => asked.length - 1),
      'Plans approved': sum(({ approvedPlans }) => approvedPlans.size),
    };
  }

  findings(): Finding[] {
    const answered = this.#outsiders.filter((thread) => thread.replies().length > 0);
    return [
      ...answered.map(({ url }) => `The outsider on ${url} got a reply.`),
      ...this.#world.slack.notices().map(({ text }) => `Slack got a post outside any thread: ${text}`),
    ].map((what) => ({ kind: 'broken', what }));
  }

  #isStarved(open: readonly Story[]) {
    const { moments, machines } = this.#world;
    if (!moments.awaited) return false;
    const hasRoom = open.length <= machines.all.length;
    return open.length === 0 || (hasRoom && Date.now() - this.#askedAt > patience);
  }

  async #ask() {
    const { forge, slack } = this.#world;
    const repository = forge.repositories[this.stories.length % forge.repositories.length];
    const number = this.stories.length + 1;
    const dice = new Dice(this.#seed, `story ${number}`);
    this.stories.push(
      await Story.begin(repository, dice, number, [2, 4].includes(number % 10) ? slack : undefined),
    );
    if (number % 10 === 4) this.#outsiders.push(await SlackThread.open(slack, repository, 'gus', 'help me'));
    if (number % 5 === 0)
      this.#outsiders.push(await openIssue(repository, 'outsider', '@steward-bot help me'));
    this.#askedAt = Date.now();
  }
}
