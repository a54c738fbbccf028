import { setTimeout as sleep } from 'node:timers/promises';
import { Batches } from './batches.ts';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import type { TestForge, ThreadView } from '../test/support/forges.ts';
import { accept } from '../test/support/parts.ts';
import { posts, type Slack } from '../test/support/slack/index.ts';
import type { Stage } from '../test/support/stage.ts';
import { Branches } from './branches.ts';
import { Dice } from './dice.ts';
import { isWrite, setFaults } from './faults.ts';
import {
  type Finding,
  findingsOn,
  findingsOnAnswers,
  findingsOnMixing,
  postsOf,
  repliesOn,
} from './findings.ts';
import { type Kill, Killer, moments } from './killer.ts';
import { Labels } from './labels.ts';
import type { Plan } from './plans.ts';
import { note, type Report, seconds } from './report.ts';
import { backUp, loseStateAndRestore } from './restore.ts';
import { Schedules } from './schedules.ts';
import { setSlackFaults, SlackThread } from './slack.ts';
import { findingsOnEdits, isEdit, setEditFaults } from './status-edits.ts';
import { openIssue, Story } from './story.ts';
import { ticketOf, Worker } from './worker.ts';

const maxWorkers = 3;
/** A figure and no check, since it depends on what else the machine is doing. */
const recoveryAim = 15_000;
/** With no kill and no reply for this long, what is still owed counts as lost. */
const standstill = 120_000;

/** Requests and follow-ups, through kills and the faults of the forge and of Slack. */
export class Campaign {
  readonly #stage: Stage;
  readonly #forge: TestForge;
  readonly #slack: Slack;
  readonly #plan: Plan;
  readonly #seed: string;
  readonly #worker: Worker;
  readonly #killer: Killer;
  readonly #stories: Story[] = [];
  readonly #outsiders: (ThreadView | SlackThread)[] = [];
  readonly #branches: Branches;
  readonly #labels: Labels;
  readonly #batches: Batches;
  readonly #schedules: Schedules;
  readonly #findings: Finding[] = [];
  readonly #restore = { listed: 0, askedAgain: 0, unsent: 0 };
  #hasBackup = false;
  #isRestored = false;

  constructor(stage: Stage, forge: TestForge, slack: Slack, plan: Plan, seed: string) {
    this.#slack = slack;
    this.#forge = forge;
    this.#branches = new Branches(forge);
    this.#labels = new Labels(forge);
    this.#batches = new Batches(stage.steward, forge);
    this.#schedules = new Schedules(stage.steward, forge.repositories[0]);
    this.#stage = stage;
    this.#plan = plan;
    this.#seed = seed;
    this.#worker = new Worker(this.#dice('worker'));
    this.#killer = new Killer(stage.steward, this.#worker, this.#dice('killer'));
  }

  async run(): Promise<Report> {
    await this.#labels.create();
    const faults = {
      ...setFaults(this.#forge, this.#dice('faults')),
      ...setEditFaults(this.#forge, this.#dice('edits')),
    };
    const slackFaults = setSlackFaults(this.#slack, this.#dice('slack'));
    this.#listen();
    await this.#play().catch((error: Error) => this.#broken(error.message));
    await this.#check();

    const { done, recoveries } = this.#killer;
    const times = recoveries.toSorted((a, b) => a - b);
    const kills = (fits: (kill: Kill) => boolean) => done.filter(fits).length;
    const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
    const hitsOf = (title: string, all: typeof faults) => ({
      [title]: sum(Object.values(all).map(({ hits }) => hits)),
      ...Object.fromEntries(Object.entries(all).map(([name, { hits }]) => [`  ${name}`, hits])),
    });
    const figures = {
      Forge: this.#forge.title,
      Repositories: this.#forge.repositories.length,
      Tickets: this.#stories.length,
      '  asked for in Slack': this.#stories.filter(({ isOnSlack }) => isOnSlack).length,
      'Follow-ups': sum(this.#stories.map(({ asked }) => asked.length - 1)),
      Deliveries: sum([...this.#branches.pushes.values()].map(({ size }) => size)),
      "Workers' answers": this.#worker.answers.filter(({ promised }) => promised).length,
      "Batches' tickets": `${this.#batches.tickets.length}, in ${this.#batches.started.length} batches`,
      "A schedule's runs": this.#schedules.runs,
      Labellings: this.#labels.written,
      'Plans approved': sum(this.#stories.map(({ approvedPlans }) => approvedPlans.size)),
      'Edits of status comments': this.#forge.requests.filter(isEdit).length,
      Kills: done.length,
      ...Object.fromEntries([
        ...['service', 'agent', 'Temporal'].map((who) => [`  ${who}`, kills(({ victim }) => victim === who)]),
        ...Object.entries(moments).map(([name, words]) => [
          `  ${words}`,
          kills(({ moment }) => moment === name),
        ]),
      ]),
      ...hitsOf("The forge's faults", faults),
      ...hitsOf("Slack's faults", slackFaults),
      'Blocked for crashes in a row': sum(this.#stories.map(({ unblocked }) => unblocked)),
      'Tickets listed after the restore': this.#restore.listed,
      '  no longer followed': this.#stories.filter(({ isForgotten }) => isForgotten).length,
      '  follow-ups answered, not pushed, and asked again': this.#restore.askedAgain,
      '  answers still unsent in the lost ledger': this.#restore.unsent,
      'Most workers at once': this.#stage.agent.mostAtOnce,
      'Start to prompt': `median ${seconds(times[times.length >> 1])}, longest ${seconds(Math.max(...times))}, of ${times.length} turns`,
      [`  over ${seconds(recoveryAim)}`]: times.filter((time) => time > recoveryAim).length,
    };
    return { figures, findings: this.#findings };
  }

  #dice(purpose: string) {
    return new Dice(this.#seed, purpose);
  }

  #replies() {
    const inSlack = this.#stories.flatMap(({ isOnSlack, issue }) => (isOnSlack ? issue.replies() : []));
    return [...repliesOn(this.#forge), ...inSlack];
  }

  #broken(what: string, story?: Story) {
    note(what);
    this.#findings.push({ kind: 'broken', what, story });
  }

  #listen() {
    const [{ agent }, { faults }] = [this.#stage, this.#forge];
    const killer = this.#killer;
    agent.onEval(async (turn) => {
      await killer.reach('eval', turn);
      await accept(turn, { planFirst: turn.prompt.includes('show me a plan first') });
    });
    agent.onTurn(async (turn) => {
      killer.prompted(turn);
      this.#countWorkers(turn);
      // A batch's or a schedule's ticket has no thread on the forge to label or to answer on.
      if ([this.#batches, this.#schedules].map((each) => each.owns(turn)).includes(true))
        return this.#worker.play(turn, () => killer.reach('turn', turn), { answers: false });
      await this.#labels.askFor(turn);
      return this.#worker.play(turn, () => killer.reach('turn', turn));
    });
    faults.before({ method: 'POST', path: /\/(pulls|git-receive-pack)$/ }, () => killer.reach('delivery'));
    this.#slack.faults.afterStore(posts, () => killer.reach('stored'));
    faults.afterStore({ when: isEdit }, () => killer.reach('stored'));
    faults.afterStore({ when: isWrite }, () => {
      this.#branches.notePushes();
      return killer.reach('stored');
    });
  }

  /** Only a person's wake may take the one extra slot, and here a ticket sleeps only once it has delivered or planned. */
  #countWorkers(newest: ScriptedTurn) {
    const alive = this.#stage.agent.turns.filter((turn) => turn.alive()).map(ticketOf);
    const woken = this.#stories.some(
      ({ ticket = '', asked, pulls, wantsPlan }) =>
        alive.includes(ticket) && (wantsPlan || (pulls.length > 0 && asked.length > 1)),
    );
    if (alive.length > maxWorkers + (woken ? 1 : 0)) this.#broken(`Too many workers: ${alive.join(', ')}`);
    if (alive.filter((ticket) => ticket === ticketOf(newest)).length > 1)
      this.#broken(`${ticketOf(newest)} had two workers at once.`);
  }

  async #play() {
    const over = new AbortController();
    const killing = this.#kill(over.signal);
    try {
      await Promise.all([killing, this.#bePeople(killing, over.signal)]);
    } finally {
      over.abort();
    }
    await Promise.all([this.#batches.finish(), this.#schedules.finish()]);
    await this.#stage.steward.settled();
  }

  async #kill(over: AbortSignal) {
    await this.#startBatchIfDue();
    for (const kill of this.#dice('kills').shuffled(this.#plan.kills)) {
      if (over.aborted) return;
      await this.#killer.make(kill);
      const merged = this.#stories.filter(({ isOver }) => isOver).length;
      const progress = `${merged} of ${this.#stories.length} merged`;
      const what = `Kill ${this.#killer.done.length}: ${kill.victim}, ${moments[kill.moment]}`;
      note(`${what}. ${progress}`);
      await this.#startBatchIfDue();
      if (!this.#hasBackup && this.#killer.done.length >= this.#plan.backUpAfter) await this.#backUp();
      else if (!this.#isRestored && this.#killer.done.length >= this.#plan.restoreAfter)
        await this.#restoreBackup();
    }
  }

  async #startBatchIfDue() {
    const pattern = this.#plan.batches[this.#killer.done.length];
    if (pattern) await this.#batches.start(pattern);
  }

  async #backUp() {
    await backUp(this.#stage.steward);
    note('Took the backup.');
    this.#schedules.letTimeCome();
    this.#hasBackup = true;
  }

  async #restoreBackup() {
    const { steward } = this.#stage;
    await loseStateAndRestore(steward);
    for (const story of this.#stories) story.noteLoss();
    this.#labels.noteLoss();
    for (const answer of this.#worker.answers.filter(
      ({ text, promised }) => promised && postsOf(this.#replies(), text) === 0,
    )) {
      answer.promised = false;
      this.#restore.unsent += 1;
    }
    await this.#killer.startAfresh();

    const { problems } = await steward.json('status');
    await this.#batches.goOnAfter(problems);
    const listing = problems.find(({ kind }) => kind === 'forgotten')?.message ?? '';
    this.#restore.listed = listing.match(/^T-\d+/gm)?.length ?? 0;
    for (const story of this.#stories) this.#restore.askedAgain += await story.readListing(listing);
    note(`Restored the backup. ${listing}`);
    this.#isRestored = true;
  }

  /** Requests keep pace with the kills. A kill that has no work to strike gets a further request. */
  async #bePeople(killing: Promise<void>, over: AbortSignal) {
    const { tickets, kills } = this.#plan;
    let isKilling = true;
    void killing.finally(() => (isKilling = false)).catch(() => undefined);
    let last = { progress: '', at: 0 };
    while (!over.aborted) {
      const open = this.#stories.filter(({ isOver }) => !isOver);
      const due = Math.min(tickets, maxWorkers + 1 + (tickets * this.#killer.done.length) / kills.length);
      if (this.#stories.length < due || (this.#killer.isWaiting && this.#isStarved(open, last.at))) {
        await this.#ask();
      } else if (!isKilling && open.length === 0) return;
      for (const story of open) await story.advance();
      await this.#branches.makeNamesakes(open);

      const progress = `${this.#killer.done.length} ${this.#replies().length}`;
      if (progress !== last.progress) last = { progress, at: Date.now() };
      if (Date.now() - last.at > standstill) throw new Error(`Nothing happened for ${seconds(standstill)}.`);
      await sleep(200);
    }
  }

  #isStarved(open: Story[], quietSince: number) {
    return open.length === 0 || (open.length < maxWorkers && Date.now() - quietSince > 3000);
  }

  async #ask() {
    const { repositories } = this.#forge;
    const repository = repositories[this.#stories.length % repositories.length];
    const number = this.#stories.length + 1;
    const slack = [2, 4].includes(number % 10) ? this.#slack : undefined;
    this.#stories.push(await Story.begin(repository, this.#dice(`story ${number}`), number, slack));
    if (number % 10 === 4) this.#outsiders.push(await SlackThread.open(slack, repository, 'gus', 'help me'));
    if (number % 5 === 0)
      this.#outsiders.push(await openIssue(repository, 'outsider', '@steward-bot help me'));
  }

  async #check() {
    const { agent, steward } = this.#stage;
    const stories = this.#stories;
    this.#findings.push(
      ...stories.flatMap((story) => findingsOn(story, this.#branches.pushes)),
      ...findingsOnMixing(stories),
      ...(await findingsOnEdits(steward, stories)),
      ...this.#branches.findings(),
      ...(await this.#batches.findings()),
      ...(await this.#schedules.findings()),
      ...this.#labels.findings(stories.filter(({ isOnSlack }) => !isOnSlack)),
      ...findingsOnAnswers(this.#replies(), this.#worker.answers),
    );
    for (const issue of this.#outsiders)
      if (issue.replies().length > 0) this.#broken(`The outsider on ${issue.url} got a reply.`);
    for (const { text } of this.#slack.notices())
      this.#broken(`Slack got a post outside any thread: ${text}`);
    for (const error of agent.errors) this.#broken(`The scripted agent threw ${error}`);

    const tickets = (await (await steward.db()).selectFrom('tickets').select('id').execute()).map(
      ({ id }) => id,
    );
    for (const story of stories) {
      const { ticket = '', isOver, isForgotten } = story;
      if (isForgotten && !tickets.includes(ticket)) continue;
      const ended = steward.expectTicket(ticket, { outcome: 'merged' }, { timeout: isOver ? 60_000 : 0 });
      await ended.catch((error: Error) => this.#broken(`${ticket}: ${error.message}`, story));
    }
    const shown = [
      ...stories.flatMap((story) => story.tickets),
      ...this.#batches.tickets,
      ...this.#schedules.tickets,
    ];
    for (const id of new Set([...tickets, ...shown])) {
      const requests = shown.filter((ticket) => ticket === id).length;
      if (requests !== 1)
        this.#findings.push({ kind: 'duplicated', what: `${id} serves ${requests} requests` });
    }
    for (const { kind, message } of (await steward.status()).problems)
      if (kind === 'secondSteward') this.#broken(message);
  }
}
