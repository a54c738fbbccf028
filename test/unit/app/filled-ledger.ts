import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { sql } from 'kysely';
import { parseSettings } from '../../../src/config/index.ts';
import { statePaths } from '../../../src/config/state-paths.ts';
import { idPrefixOf, repositoryOf } from '../../../src/domain/repository.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { createDatabase } from '../../../src/ledger/database.ts';
import { readEvals, queueEval, updateEval } from '../../../src/ledger/evals.ts';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { addPolicy, policyInForce } from '../../../src/ledger/policies.ts';
import { storeRepository } from '../../../src/ledger/repositories.ts';
import { createTicket, currentTicket, readTicket } from '../../../src/ledger/tickets.ts';
import { storeBatch, storeThread, treatTrigger } from '../../../src/ledger/triggers.ts';
import { storeRequest } from '../../../src/ledger/usage.ts';
import { modelRequest } from '../domain/samples.ts';

export const site = 'https://github.com/acme/docs';
export const commit = 'c0ffee'.padEnd(40, '0');

export const settingsText = (policy = '{ allow: [owner] }') =>
  `maxWorkers: 2\ngithub: { repository: acme/docs }\nagent: { model: a/b }\npolicy: ${policy}\n`;

export const policyOf = (policy) => parseSettings('steward.yaml', settingsText(policy)).policy;

const person = (login) => ({ source: 'github', id: login, login, kind: 'person' });

/** A state directory whose ledger a test fills as the service would. */
export class FilledLedger {
  signals = [];
  directory = mkdtempSync(path.join(tmpdir(), 'steward-ledger-'));
  file = path.join(this.directory, 'steward.yaml');
  settings = parseSettings(this.file, settingsText());
  ledger: Ledger;
  #comments = 500;
  #sites = new Map();

  static async open() {
    const filled = new FilledLedger();
    const { settings, file } = filled;
    writeFileSync(file, settingsText());
    mkdirSync(settings.stateDir);
    const db = await createDatabase(statePaths(settings.stateDir).ledger);
    await sql`pragma synchronous = off`.execute(db);
    filled.ledger = new Ledger(db, { ...settings, signal: (sent) => void filled.signals.push(...sent) });
    await filled.ledger.transact((tx) => addPolicy(tx, settings.policy));
    await filled.repository('github', 'acme/docs');
    return filled;
  }

  get db() {
    return this.ledger.db;
  }

  get operator() {
    const actor = { who: 'user:ops', way: 'cli' };
    return { ledger: this.ledger, redact: (text) => text.replaceAll('hunter2', '[redacted]'), actor };
  }

  async close() {
    await this.ledger.close();
    rmSync(this.directory, { recursive: true });
  }

  /** Give its key to `comment` as `repository`. */
  async repository(key, name, fields = {}) {
    const [forge, id = '1'] = key.split(':');
    this.#sites.set(key, `https://${forge === 'github' ? 'github.com' : 'git.example.com'}/${name}`);
    const repository = {
      key,
      forge,
      id,
      name,
      formerNames: [],
      isPrivate: false,
      state: 'served',
      ...fields,
    };
    await storeRepository(this.db, repository);
  }

  setPolicy(policy) {
    return this.ledger.transact((tx) => addPolicy(tx, policyOf(policy)));
  }

  /** A runner on another machine. One that is not away stays present for the whole test. */
  runner(name, max_workers, { away = false } = {}) {
    const seen_at = Date.now() + (away ? -60_000 : 3_600_000);
    const row = { name, boot: 'first', max_workers, seen_at, lost_at: seen_at + 600_000 };
    return this.db.insertInto('runners').values(row).execute();
  }

  /** Adds to a ticket's transcript. Each entry is a kind and a text. */
  log(id, ...entries) {
    const { logs } = statePaths(this.settings.stateDir);
    const lines = entries.map(([kind, text]) => `${JSON.stringify({ at: Date.now(), kind, text })}\n`);
    mkdirSync(logs, { recursive: true });
    appendFileSync(path.join(logs, `${id}.jsonl`), lines.join(''));
  }

  /** A comment on an issue, stored and given a disposition. */
  async comment(
    issue,
    { from = 'owner', repository = 'github', disposition = 'decided', standing = 'allowed', ...rest } = {},
  ) {
    const number = ++this.#comments;
    const thread = {
      id: `${idPrefixOf(repository)}${issue}`,
      url: `${this.#sites.get(repository)}/issues/${issue}`,
      title: 'Typo',
      author: person(from),
      open: true,
    };
    const trigger = {
      kind: 'message',
      id: `${idPrefixOf(repository)}comment:${number}`,
      thread: thread.id,
      url: `${thread.url}#issuecomment-${number}`,
      at: new Date().toISOString(),
      sender: person(from),
      text: '@steward-bot fix the typo',
      scope: 'comments',
      addressee: 'steward',
      ...rest,
    };
    await this.ledger.transact(async (tx) => {
      await storeBatch(tx, 'github', '', {
        cursor: '',
        triggers: [trigger],
        threads: [thread],
        skipped: [],
        more: false,
      });
      const { version } = await policyInForce(tx.db);
      await treatTrigger(tx, trigger.id, {
        disposition,
        standing,
        reason: 'By the gate.',
        policyVersion: version,
      });
    });
    return { trigger, thread };
  }

  /** Without a decision the Eval stays in the given state. */
  judge({ id, thread }, decision, state = 'decided') {
    return this.ledger.transact(async (tx) => {
      const { version } = await policyInForce(tx.db);
      const strength = decision?.wouldAccept ? 'inferred' : 'explicit';
      await queueEval(tx, { trigger: id, thread, purpose: 'new', strength, policy_version: version });
      await updateEval(tx, (await readEvals(tx.db, id)).at(-1).id, {
        state,
        body: decision ? JSON.stringify(decision) : null,
        reason: decision?.reason ?? 'No answer.',
        would_accept: decision?.wouldAccept ? 1 : 0,
      });
    });
  }

  /** A ticket for a new request on an issue. */
  async ticket(issue, title = 'Fix the typo', comment = {}) {
    const { trigger, thread } = await this.comment(issue, comment);
    return this.accept(trigger, thread, title, repositoryOf(thread.id));
  }

  async accept(trigger, thread, title, repository) {
    await this.judge(trigger, { kind: 'accept', reason: 'It is clear.' });
    const { id } = await this.ledger.transact(async (tx) => {
      const mandate = {
        trigger: trigger.id,
        requester: trigger.sender,
        request: trigger.text,
        discussion: '',
        scope: 'One word in the guide.',
        paths: [],
        merge: false,
        candidate: { kind: 'message', scope: 'comments', addressed: true },
        strength: 'explicit',
        rules: [],
        policyVersion: (await policyInForce(tx.db)).version,
      };
      return createTicket(tx, mandate, {
        repository,
        title,
        origin: { thread: thread.id },
        thread,
        defaultBranch: 'main',
      });
    });
    return { id, trigger };
  }

  /** Applies events, each in the ticket's epoch of the moment. */
  play(id, ...events) {
    return this.ledger.transact(async (tx) => {
      for (const event of events) {
        const { epoch } = await currentTicket(tx, id);
        const { refusal } = await apply(tx, id, undefined, { epoch, ...event });
        if (refusal) throw new Error(`${event.kind}: ${refusal}`);
      }
    });
  }

  /** A first turn, which ends in this report. */
  async work(id, report, ...after) {
    if ((await readTicket(this.db, id)).slot === 'wanted') await this.play(id, { kind: 'slotGranted' });
    await this.play(
      id,
      { kind: 'prepared', result: { passed: true, output: '' } },
      { kind: 'turnBegan', instructions: '', promptRevision: 4 },
      { kind: 'sessionOpened', session: 'ses_1' },
      { kind: 'reported', report: { summary: 'So far.', ...report } },
      { kind: 'turnEnded', result: { ending: { kind: 'finished' }, read: [] } },
      ...after,
    );
    await this.ledger.transact((tx) => storeRequest(tx, id, modelRequest()));
  }

  complete(id) {
    const nothing = { kind: 'inspected', verdict: { kind: 'nothingNew' } };
    return this.work(id, { state: 'ready', commit }, nothing, { kind: 'assignmentEnded' });
  }

  async deliver(id, number) {
    await this.work(
      id,
      { state: 'ready', commit },
      { kind: 'inspected', verdict: { kind: 'clear', check: true } },
      { kind: 'checked', commit, command: 'npm test', result: { passed: true, output: 'ok' } },
      { kind: 'published', landing: { kind: 'pushed', pull: await this.pollPull(number, 'open') } },
    );
  }

  /** The ticket hears that its pull request was `merged` or `closed`. */
  async closePull(id, number, state) {
    const { thread, url, head } = await this.pollPull(number, state);
    const trigger = {
      kind: 'pull',
      id: `${thread}:${state}`,
      thread,
      url,
      at: new Date().toISOString(),
      state,
      head,
    };
    await this.play(id, { kind: 'heard', trigger, standing: 'nobody', route: 'subscription' });
    if ((await readTicket(this.db, id)).assignments.at(-1).state !== 'ended')
      await this.play(id, { kind: 'assignmentEnded' });
  }

  async pollPull(number, state) {
    const [id, url] = [`github:${number}`, `${site}/pull/${number}`];
    const pull = { thread: id, number, url, state, head: commit, branch: 'fix', base: 'main', fork: false };
    await this.ledger.transact((tx) =>
      storeThread(tx, { id, url, title: 'Fix', author: person('steward-bot'), open: state === 'open', pull }),
    );
    return pull;
  }
}
