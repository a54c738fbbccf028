import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { Webhook } from 'standardwebhooks';
import { retryTicket } from '../../../src/app/commands/index.ts';
import { openNotifier } from '../../../src/app/notifications/notifier.ts';
import { stageOf } from '../../../src/domain/stage.ts';
import { writeFact } from '../../../src/ledger/facts.ts';
import { notifyAllReceivers } from '../../../src/ledger/notifications.ts';
import {
  clearProblem,
  clearRaisedProblems,
  readProblems,
  raiseProblem,
} from '../../../src/ledger/problems.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { webhookPoster } from '../../../src/platforms/outgoing-webhook.ts';
import { SourceError } from '../../../src/platforms/source-error.ts';
import { FilledLedger } from '../../unit/app/filled-ledger.ts';

const usual = ['problem', 'approval', 'question', 'blocked', 'failed'];
const chat = (fields = {}) => ({
  kind: 'chat',
  address: 'feishu:oc_ops',
  about: usual,
  signWith: [],
  ...fields,
});
const keys = { NEW: Buffer.alloc(32, 1), OLD: Buffer.alloc(24, 2), OTHER: Buffer.alloc(32, 3) };

describe('notifications', () => {
  const realNow = Date.now;
  let filled: FilledLedger;
  let now, notifier, stopping, posts, onSend, access, issues, queries;

  beforeEach(async () => {
    now = realNow();
    Date.now = () => now;
    filled = await FilledLedger.open();
    [posts, onSend, access, issues, queries] = [[], undefined, undefined, 0, 0];
  });
  afterEach(async () => {
    Date.now = realNow;
    stopping.abort();
    await filled.close();
  });

  const source = {
    settleTime: 10_000,
    async send(outgoing, permit) {
      await permit();
      if (onSend) return onSend(outgoing);
      return String(posts.push(outgoing));
    },
    find: async ({ key }) => (posts.some((post) => post.key === key) ? 'found' : undefined),
  };

  /** A start of the service, whose earlier run ends wherever it is. */
  async function start(to = [chat()], timeout?) {
    stopping?.abort();
    stopping = new AbortController();
    const counting = {
      transformQuery: ({ node }) => (queries++, node),
      transformResult: async ({ result }) => result,
    };
    const ledger = {
      db: filled.db.withPlugin(counting),
      transact: (work) => ((queries += 1000), filled.ledger.transact(work)),
    };
    const context = {
      ...{ ledger, redact: filled.operator.redact, log: pino({ level: 'warn' }), writeTimeout: 15_000 },
      ...{
        sources: new Map([['feishu', source]]),
        repositories: { ofThread: () => undefined },
        chatAccess: access,
      },
      ...{
        replies: filled.settings.replies,
        postWebhook: webhookPoster(keys, timeout),
        signal: stopping.signal,
      },
    };
    notifier = await openNotifier(context, { to, delay: 30_000 }, filled.settings.stateDir);
  }

  /** Lets so many seconds pass, and gives what was posted in them. */
  async function pass(seconds, step = Math.max(10, seconds / 12)) {
    const before = posts.length;
    for (let left = seconds; ; left -= step, now += step * 1000) {
      await notifier.round();
      await notifier.sent();
      if (left <= 0) return posts.slice(before).map((post) => post.text);
    }
  }

  async function started(...args) {
    await start(...args);
    await pass(0);
  }

  async function waiting(report, { title = 'Fix the typo', ...comment } = {}) {
    const { id } = await filled.ticket(++issues, title, comment);
    await filled.work(id, report);
    return id;
  }
  const blocked = (summary = 'No compiler.', fields?) => waiting({ state: 'blocked', summary }, fields);
  const question = (fields?) => waiting({ state: 'waiting', question: 'Tabs or spaces?' }, fields);
  const raise = (key = 'unread/github', fields = {}) =>
    raiseProblem(filled.db, key, { kind: 'sourceFailing', message: `Cannot read (${now}).`, ...fields });

  it('tell once of what lasts, and then that it is over', async () => {
    await start();
    assert.match((await pass(0)).join(), /^From now on, Steward says here when something needs a person\.$/);
    const [first, brief] = [await blocked('The password hunter2 is wrong.'), await blocked()];
    await question();
    await waiting({ state: 'plan', summary: 'Use tabs.' });
    await filled.deliver((await filled.ticket(90)).id, 91);
    assert.deepEqual(await pass(10), []);
    await retryTicket(filled.operator, brief);

    const [told, ...more] = await pass(600);
    assert.deepEqual(more, []);
    assert.match(
      told,
      /^T-4 waits for an approval: `Fix the typo`\n`plan 1`\nhttps:\S+\n\nT-3 has a question: .*\n`Tabs or spaces\?`\n\S+\n\n/,
    );
    assert.match(told, /T-1 is blocked: .*\n`The password \[redacted\] is wrong\.`\nhttps:\S+issues\/1#\S+$/);

    await start();
    assert.deepEqual(await pass(600), []);
    await retryTicket(filled.operator, first);
    assert.deepEqual(await pass(600), ['No longer blocked by that: T-1.']);
    assert.equal((await filled.db.selectFrom('concerns').selectAll().execute()).length, 2);
  });

  it('take a wait that a turn interrupts, or a failure that a retry repeats, for the same one', async () => {
    await started();
    const [id, planned] = [
      await blocked('Timed out after 31 s.'),
      await waiting({ state: 'plan', summary: 'Tabs.' }),
    ];
    assert.equal((await pass(60)).length, 1);
    await retryTicket(filled.operator, id);
    await pass(10);
    await filled.play(id, { kind: 'assignmentEnded' });
    await filled.work(id, { state: 'blocked', summary: 'Timed out after 32 s.' });
    await filled.play(planned, { kind: 'policyChanged', version: 'v2', changes: ['Fewer files.'] });
    assert.match(stageOf(await readTicket(filled.db, planned)), /queued|working/);
    assert.deepEqual(await pass(600), []);
  });

  it('replay no history, when they are turned on or set to tell of more', async () => {
    const old = await blocked();
    await filled.deliver((await filled.ticket(90)).id, 91);
    await filled.judge((await filled.comment(92)).trigger, undefined, 'unavailable');
    await raise();
    await start();
    const [hello, problem, ...more] = await pass(600);
    assert.match(hello, /1 ticket does already/);
    assert.match(problem, /^Problem: A source is failing\.\n`Cannot read \(\d+\)\.`$/);
    assert.deepEqual(more, []);

    await retryTicket(filled.operator, old);
    await start([chat({ about: [...usual, 'review'] })]);
    assert.deepEqual(await pass(600), []);
    await filled.deliver((await filled.ticket(93)).id, 94);
    assert.match((await pass(60)).join(), /^T-3 waits for a review: .*\nhttps:\S+pull\/94$/);

    await start([chat({ about: ['question'] })]);
    assert.deepEqual(await pass(600), []);
    await question();
    await pass(60);
    await start([]);
    assert.deepEqual(await filled.db.selectFrom('concerns').selectAll().execute(), []);
  });

  it('tell once of a problem that flaps, changes its words, or is found again after a long stop', async () => {
    await started();
    const all = [];
    for (let flap = 0; flap < 10; flap++) {
      await raise();
      all.push(...(await pass(10)));
      await clearProblem(filled.db, 'unread/github');
      all.push(...(await pass(120, 60)));
    }
    assert.equal(all.length, 1);

    now += 3_600_000;
    await clearRaisedProblems(filled.db);
    await start();
    assert.deepEqual(await pass(120), []);
    await raise('unread/github', { kind: 'rateLimited' });
    assert.deepEqual(await pass(600), []);
    await clearProblem(filled.db, 'unread/github');
    assert.deepEqual(await pass(360), ['Over: A source is failing.']);
  });

  it('take a problem that keeps coming back after a calm for one, in the end', async () => {
    await started();
    const counts = [];
    for (let flap = 0; flap < 8; flap++) {
      await raise();
      const told = await pass(60, 60);
      await clearProblem(filled.db, 'unread/github');
      counts.push([...told, ...(await pass(900, 300))].length);
    }
    assert.deepEqual(counts, [2, 2, 1, 0, 0, 0, 0, 0]);
  });

  it("call no repository's problem over while one of its whole forge stands for it", async () => {
    await started();
    await raise('unread/github/github:2');
    assert.equal((await pass(60)).length, 1);
    await clearProblem(filled.db, 'unread/github/github:2');
    await raise('unread/github');
    assert.match((await pass(3600)).join('|'), /^Problem: [^|]*$/);
    await clearProblem(filled.db, 'unread/github');
    assert.deepEqual(await pass(3600), ['Over: A source is failing.']);
  });

  it('fold a hundred blocked tickets into a few messages, which hold up no question', async () => {
    await started();
    const told = [];
    for (let count = 1; count <= 100; count++) {
      await blocked(`The registry is down, says worker ${'x'.repeat(count)}.`);
      told.push(...(await pass(0)));
      now += 5000;
    }
    await question();
    assert.match((await pass(30)).join(), /T-101 has a question/);
    told.push(...(await pass(3600)));

    assert.ok(told.length <= 5 && told.every(({ length }) => length < 2000), `${told.length} messages`);
    const counted = told.flatMap((each) => [...each.matchAll(/ is blocked|(\d+) more are blocked/g)]);
    assert.equal(
      counted.reduce((sum, [, count = 1]) => sum + Number(count), 0),
      100,
    );
  });

  it('let a problem stand for the tickets that it blocks, where the receiver hears of problems', async () => {
    await started([chat(), chat({ address: 'feishu:oc_team', about: ['blocked'] })]);
    const { id } = await filled.ticket(1);
    await filled.play(
      id,
      { kind: 'slotGranted' },
      { kind: 'prepared', result: { passed: true, output: '' } },
      { kind: 'dailyCapReached', until: now + 9e6, spent: 200, limit: 200 },
    );
    await raise('dailyCap/1', { kind: 'dailyCap' });
    await pass(60);
    assert.deepEqual(
      posts.slice(2).map(({ to, text }) => `${to.thread} ${text.split('\n')[0]}`),
      [
        'feishu:oc_ops Problem: The daily cost cap is reached.',
        'feishu:oc_team T-1 is blocked: `Fix the typo`',
      ],
    );
  });

  it('show a chat nothing of a repository that is closed to it, or of another chat', async () => {
    await filled.repository('github:2', 'acme/vault', { isPrivate: true });
    access = { 'feishu:oc_trusted': ['acme/*'] };
    const only = chat({ address: 'feishu:oc_docs', repositories: ['acme/docs'] });
    await started([chat(), chat({ address: 'feishu:oc_trusted' }), only]);
    await blocked('SECRET reason', { title: 'SECRET title', repository: 'github:2' });
    await raise('delivery/T-1', { message: 'SECRET push', repository: 'github:2' });
    await raise('unread/github', { message: 'SECRET, such as acme/vault' });
    await raise('runner/a', { kind: 'runnerMissing', message: 'Runner a is away.' });
    const direct = await question({ title: 'DIRECT' });
    const ofChat = (id, scope) =>
      filled.db
        .updateTable('tickets')
        .where('id', '=', id)
        .set(({ fn, val }) => ({
          body: fn('json_set', ['body', val('$.origin.thread'), val(scope)]),
        }))
        .execute();
    await ofChat(direct, 'feishu:oc_private/om_1');
    await pass(60);

    const [open, trusted, narrow] = posts.slice(3).map((post) => post.text);
    for (const each of [open, narrow]) assert.doesNotMatch(each, /SECRET|vault|DIRECT|Tabs/);
    assert.match(
      open,
      /Runner a is away[^]*T-2 has a question\. Its text is not[^]*T-1 is blocked\. Its text is not for this chat/,
    );
    assert.doesNotMatch(narrow, /T-1/);
    assert.equal(trusted.match(/SECRET/g).length, 4);
    assert.match(trusted, /T-1 in `acme\/vault` is blocked/);
    assert.doesNotMatch(trusted, /DIRECT/);
  });

  it('judge what a chat may see when a message goes out, and keep words in code spans', async () => {
    await filled.repository('github:2', 'acme/lib');
    await started();
    await blocked('`` <!channel>\n# [x](https://evil.example)', { title: '`@all', repository: 'github:2' });
    assert.match(
      (await pass(60)).join(),
      /: `` `@all ``\n``` `` <!channel> # \[x\]\(https:\/\/evil.example\) ```\n/,
    );

    await question({ repository: 'github:2' });
    onSend = () => Promise.reject(new SourceError('Not in the chat.', { kind: 'gone' }));
    await pass(60);
    await filled.repository('github:2', 'acme/lib', { isPrivate: true });
    onSend = undefined;
    assert.match((await pass(600)).join(), /^T-2 has a question\. Its text is not for this chat/);
  });

  for (const isStored of [true, false]) {
    it(`post once across a crash ${isStored ? 'after' : 'before'} the chat stored the message`, async () => {
      await started();
      await blocked();
      await pass(0);
      now += 30_000;
      const sending = new Promise((resolve) => {
        onSend = (outgoing) => new Promise(() => resolve(isStored && posts.push(outgoing)));
      });
      await notifier.round();
      await sending;
      onSend = undefined;
      await start();
      await pass(120);
      assert.deepEqual(
        posts.slice(1).map((post) => post.text.slice(0, 14)),
        ['T-1 is blocked'],
      );
    });
  }

  it('look for what a restored ledger has as unsent', async () => {
    onSend = (outgoing) => {
      posts.push(outgoing);
      throw new SourceError('As the backup has it.', { kind: 'refused' });
    };
    await started();
    onSend = undefined;
    await writeFact(filled.db, 'since', String((now += 60_000)));
    await start();
    assert.deepEqual(await pass(120), []);
    assert.deepEqual(await filled.db.selectFrom('notifications').selectAll().execute(), []);
  });

  it('cost an idle service no transaction, and as few queries with more tickets and receivers', async () => {
    const idleRound = async () => {
      await pass(120);
      queries = 0;
      await pass(0);
      return queries;
    };
    await started();
    const alone = await idleRound();
    await started([chat(), chat({ address: 'feishu:oc_team' })]);
    for (let count = 0; count < 3; count++) await blocked();
    assert.ok(alone < 25);
    assert.equal(await idleRound(), alone);
  });

  describe('to a webhook', () => {
    let server, requests, answer, webhook;
    beforeEach(async () => {
      [requests, answer] = [[], (response) => response.end()];
      server = createServer(async (request, response) => {
        requests.push({ url: request.url, headers: request.headers, body: await text(request), at: now });
        answer(response);
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const address = `http://127.0.0.1:${server.address().port}/hook/TOKEN`;
      webhook = { kind: 'webhook', address, about: usual, signWith: ['NEW', 'OLD'] };
    });
    afterEach(() => server.close().closeAllConnections());

    it("are signed so that the standard's own library takes them, one for each concern", async () => {
      await started([webhook]);
      const [id] = [await blocked('修正 "x" 🎉'), await question()];
      await pass(30);
      await retryTicket(filled.operator, id);
      await pass(60);

      const verify = (key, { body, headers }) =>
        new Webhook(`whsec_${key.toString('base64')}`).verify(body, headers);
      const [hello, raised, asked, ended, ...more] = requests.map((request) => verify(keys.NEW, request));
      verify(keys.OLD, requests[1]);
      assert.throws(() => verify(keys.OTHER, requests[1]));
      assert.deepEqual([hello.type, asked.data.topic, more], ['notifications.started', 'question', []]);
      const { concern, since, url, ...data } = raised.data;
      assert.deepEqual(
        { type: raised.type, ...data },
        {
          type: 'concern.raised',
          topic: 'blocked',
          problem: null,
          ticket: 'T-1',
          title: 'Fix the typo',
          repository: 'acme/docs',
          text: '修正 "x" 🎉',
          endedAt: null,
        },
      );
      assert.deepEqual(
        [ended.type, ended.data.concern, ended.data.endedAt > since],
        ['concern.ended', concern, true],
      );
      assert.equal(new Set(requests.map(({ headers }) => headers['webhook-id'])).size, 4);
    });

    it('carry no word of other repositories to one that lists its own', async () => {
      await started([{ ...webhook, repositories: ['acme/docs'] }]);
      await raise('unread/github', { message: 'Cannot read 4, such as acme/vault.' });
      await raise('delivery/T-1', { message: 'Of acme/docs.', repository: 'github' });
      await raise('batch', { kind: 'batchPaused', message: 'B-1 is paused.' });
      await pass(60);
      const texts = requests.slice(1).map(({ body }) => JSON.parse(body).data.text);
      assert.deepEqual(texts.sort(), ['B-1 is paused.', 'Of acme/docs.', 'See `steward status`.']);
    });

    it('tell of a restore, as a chat is told', async () => {
      await started([webhook, chat()]);
      await filled.ledger.transact((tx) => notifyAllReceivers(tx, { kind: 'restored' }));
      await start([webhook, chat()]);
      assert.match((await pass(60)).join('|'), /^Steward was restored from a backup[^|]*$/);
      const types = requests.map(({ body }) => JSON.parse(body).type);
      assert.deepEqual(types, ['notifications.started', 'notifications.restored']);
    });

    it('are repeated with one id and growing gaps, while others hear that it is down', async () => {
      await started([webhook, chat()]);
      answer = (response) => response.writeHead(307, { location: '/elsewhere' }).end('SECRET');
      await blocked();
      const told = await pass(240, 5);
      await retryTicket(filled.operator, await blocked());

      const tries = requests.slice(1);
      assert.deepEqual(
        tries.slice(1).map(({ at }, index) => (at - tries[index].at) / 1000),
        [5, 10, 20, 40, 80],
      );
      assert.equal(
        new Set(tries.map(({ url, headers, body }) => url + headers['webhook-id'] + body)).size,
        1,
      );
      const [{ message }] = await readProblems(filled.db);
      assert.match(
        message,
        /^A notification to the webhook at http:\/\/127.0.0.1:\d+ has failed 6 times: It answered 307\. Steward follows no redirect/,
      );
      assert.doesNotMatch(message, /TOKEN|SECRET/);
      assert.match(told.join(), /T-1 is blocked[^]*Problem: Notifications do not arrive/);

      await question();
      await pass(60);
      requests.length = 0;
      answer = (response) => response.writeHead(204).end();
      assert.match((await pass(1200)).join(), /Over: Notifications do not arrive/);
      assert.deepEqual(
        requests.map(({ body }) => JSON.parse(body).data.ticket),
        ['T-1', 'T-3'],
      );
      assert.deepEqual(await readProblems(filled.db), []);
    });

    it('hold up no other while one does not answer, and end at its time-out', async () => {
      answer = () => undefined;
      await start([webhook, chat()], 200);
      await notifier.round();
      await once(server, 'request');
      assert.equal(posts.length, 1);
      await notifier.sent();
      const { reason } = await filled.db.selectFrom('notifications').selectAll().executeTakeFirstOrThrow();
      assert.equal(reason, 'It did not answer within 0.2 seconds.');
    });
  });
});
