import type { ScriptedTurn } from '../test/support/agent/index.ts';
import type { Fault } from '../test/support/fault-list.ts';
import { posts } from '../test/support/slack/index.ts';
import { Batches } from './batches.ts';
import { Branches } from './branches.ts';
import { Dice } from './dice.ts';
import { isWrite, overtakableReplies, setFaults } from './faults.ts';
import { type Finding, findingsOn, findingsOnAnswers, findingsOnMixing } from './findings.ts';
import { Killer } from './killer.ts';
import { Labels } from './labels.ts';
import { LedgerLoss } from './ledger-loss.ts';
import { checkMetering } from './metering.ts';
import { moments } from './moments.ts';
import { Outages } from './outages/index.ts';
import { People } from './people.ts';
import type { Interlude, Plan } from './plans.ts';
import { type Figures, note, type Report } from './report.ts';
import { backUp } from './restore.ts';
import { Schedules } from './schedules.ts';
import { setSlackFaults } from './slack.ts';
import { findingsOnEdits, isEdit, setEditFaults } from './status-edits.ts';
import { findingsOnSlots, findingsOnTickets } from './tickets.ts';
import { Worker } from './worker.ts';
import type { World } from './world.ts';

/** Requests and follow-ups, through kills, outages, a restore, and the faults of the forge and of Slack. */
export class Campaign {
  readonly #world: World;
  readonly #plan: Plan;
  readonly #seed: string;
  readonly #worker: Worker;
  readonly #killer: Killer;
  readonly #outages: Outages;
  readonly #people: People;
  readonly #branches: Branches;
  readonly #labels: Labels;
  readonly #batches: Batches;
  readonly #schedules: Schedules;
  readonly #loss: LedgerLoss;
  readonly #findings: Finding[] = [];

  constructor(world: World, plan: Plan, seed: string) {
    const { forge, stage, machines } = world;
    this.#world = world;
    this.#plan = plan;
    this.#seed = seed;
    this.#worker = new Worker(this.#dice('worker'));
    this.#killer = new Killer(machines, world.moments, this.#worker, this.#dice('killer'));
    this.#outages = new Outages(world, this.#worker);
    this.#branches = new Branches(forge);
    this.#people = new People(world, this.#branches, seed);
    this.#loss = new LedgerLoss(world, this.#people, this.#worker);
    this.#labels = new Labels(forge);
    this.#batches = new Batches(stage.steward, forge);
    this.#schedules = new Schedules(stage.steward, forge.repositories[0]);
  }

  async run(): Promise<Report> {
    const { forge, slack, stage, model, machines } = this.#world;
    await this.#labels.create();
    const faults = {
      ...setFaults(forge, this.#dice('faults')),
      ...setEditFaults(forge, this.#dice('edits')),
    };
    const slackFaults = setSlackFaults(slack, this.#dice('slack'));
    this.#listen();
    await this.#play().catch((error: Error) => this.#broken(error.message));

    const overtakable = await overtakableReplies(stage.steward);
    await this.#check(overtakable);
    const metering = await checkMetering(model.bills, machines);
    const figures = {
      Seed: this.#seed,
      Forge: forge.title,
      Repositories: { most: forge.repositories.length },
      ...this.#people.figures(),
      Turns: stage.agent.turns.length,
      '  on runners': stage.agent.turns.filter((turn) => !machines.service.runs(turn)).length,
      Deliveries: [...this.#branches.pushes.values()].reduce((sum, { size }) => sum + size, 0),
      "Workers' answers": this.#worker.answers.filter(({ promised }) => promised).length,
      Batches: this.#batches.started.length,
      '  their tickets': this.#batches.tickets.length,
      "A schedule's runs": this.#schedules.runs,
      Labellings: this.#labels.written,
      'Edits of status comments': forge.requests.filter(isEdit).length,
      ...metering.figures,
      ...this.#killer.figures(),
      ...this.#outages.figures(),
      ...this.#countHits("The forge's faults", faults),
      ...this.#countHits("Slack's faults", slackFaults),
      'Replies that failed three times': overtakable.length,
      ...this.#loss.figures(),
      'Most workers at once': { most: this.#worker.mostAtOnce },
    };
    return { figures, findings: [...this.#findings, ...metering.findings] };
  }

  #dice(purpose: string) {
    return new Dice(this.#seed, purpose);
  }

  #broken(what: string) {
    note(what);
    this.#findings.push({ kind: 'broken', what });
  }

  #countHits(title: string, faults: Record<string, Fault>): Figures {
    const rows = Object.entries(faults).map(([name, { hits }]) => [`  ${name}`, hits] as const);
    for (const [name, hits] of rows)
      if (hits === 0 && this.#plan.needsEveryFault) this.#broken(`A fault never struck: ${name.trim()}`);
    return { [title]: rows.reduce((sum, [, hits]) => sum + hits, 0), ...Object.fromEntries(rows) };
  }

  #listen() {
    const { stage, forge, slack, moments } = this.#world;
    stage.agent.onTurn((turn) => this.#work(turn));
    forge.faults.before({ method: 'POST', path: /\/(pulls|git-receive-pack)$/ }, () =>
      moments.reach('delivery'),
    );
    slack.faults.afterStore(posts, () => moments.reach('stored'));
    forge.faults.afterStore({ when: isEdit }, () => moments.reach('stored'));
    forge.faults.afterStore({ when: isWrite }, () => {
      this.#branches.notePushes();
      return moments.reach('stored');
    });
  }

  async #work(turn: ScriptedTurn) {
    const { stage, machines, model, moments } = this.#world;
    this.#killer.prompted(turn);
    const alive = stage.agent.turns.filter((each) => each.alive() && !this.#loss.lingering.includes(each));
    const ended = stage.agent.turns.filter((each) => !alive.includes(each));
    for (const what of findingsOnSlots(machines.of(turn), { alive, ended }, this.#people.stories, turn))
      this.#broken(what);
    // A batch's or a schedule's ticket has no thread on the forge to label or to answer on.
    const hasThread = ![this.#batches, this.#schedules].map((each) => each.owns(turn)).includes(true);
    await model.consult(turn);
    if (hasThread) await this.#labels.askFor(turn);
    const midTurn = () => moments.reach('turn', turn).then(() => model.consult(turn));
    await this.#worker.play(turn, midTurn, { answers: hasThread });
  }

  /** Requests keep pace with the kills. */
  async #play() {
    const { tickets, kills } = this.#plan;
    const over = new AbortController();
    let isKilling = true;
    const pace = {
      due: () => Math.min(tickets, 4 + (tickets * this.#killer.done.length) / kills.length),
      progress: () => this.#killer.done.length,
      isOver: () => !isKilling,
    };
    const killing = this.#kill(over.signal).finally(() => (isKilling = false));
    await Promise.all([killing, this.#people.play(pace, over.signal)]).finally(() => over.abort());
    await Promise.all([this.#batches.finish(), this.#schedules.finish()]);
    await this.#world.stage.steward.settled();
  }

  async #kill(over: AbortSignal) {
    const { done } = this.#killer;
    const { stories } = this.#people;
    const [kills, interludes] = [[...this.#plan.kills], [...this.#plan.interludes]];
    while (!over.aborted && kills.length + interludes.length > 0) {
      if (interludes[0]?.after <= done.length) {
        await this.#interlude(interludes.shift().what);
        continue;
      }
      const kill = kills.shift();
      await this.#killer.make(kill);
      const progress = `${stories.filter(({ isOver }) => isOver).length} of ${stories.length} merged`;
      note(`Kill ${done.length}: ${kill.victim}, ${moments[kill.moment]}. ${progress}`);
    }
  }

  async #interlude(what: Interlude) {
    if (what === 'batch') return this.#batches.start('acme/*');
    if (what === 'restore') return this.#loss.suffer(this.#labels, this.#batches);
    if (what !== 'backup') return this.#outages.cause(what, () => this.#people.askSoon());
    await backUp(this.#world.stage.steward);
    note('Took the backup.');
    this.#schedules.letTimeCome();
  }

  async #check(overtakable: readonly string[]) {
    const { agent, steward } = this.#world.stage;
    const { stories } = this.#people;
    this.#findings.push(
      ...stories.flatMap((story) => findingsOn(story, this.#branches.pushes, overtakable)),
      ...findingsOnMixing(stories),
      ...(await findingsOnEdits(steward, stories)),
      ...this.#branches.findings(),
      ...(await this.#batches.findings()),
      ...(await this.#schedules.findings()),
      ...this.#labels.findings(stories.filter(({ isOnSlack }) => !isOnSlack)),
      ...findingsOnAnswers(this.#people.replies(), this.#worker.answers),
      ...this.#people.findings(),
      ...(await findingsOnTickets(steward, stories, [...this.#batches.tickets, ...this.#schedules.tickets])),
    );
    for (const error of agent.errors) this.#broken(`The scripted agent threw ${error}`);
    for (const { kind, message } of (await steward.status()).problems)
      if (kind === 'secondSteward') this.#broken(message);
  }
}
