import assert from 'node:assert/strict';
import { answerQuestion, ask, reply } from '../../../../src/app/commands/ask.ts';
import { repliesOn } from '../../../../src/app/queries/replies.ts';
import { threadRepository } from '../../../../src/ledger/thread-repositories.ts';
import { addUnrecorded } from '../../../../src/ledger/unrecorded.ts';
import { type Feishu, openIdOf } from '../../../support/feishu/index.ts';
import { accept, acceptance, decide } from '../../../support/parts.ts';
import { withFeishu } from './chat-stage.ts';
import { inProcess } from './stage.ts';

const [alice, bob] = ['alice', 'bob'].map((name) => `feishu:${openIdOf(name)}`);
const isChoosing = (turn) => turn.request.code === undefined;

describe('a chat, where there are several repositories', () => {
  let feishu: Feishu;
  let stage, chat, app;
  const chats = withFeishu();
  const open = inProcess();
  beforeEach(async () => {
    ({ feishu } = chats);
    chat = feishu.team;
    stage = await open();
    stage.github.addRepository('acme/site', { isPrivate: false });
    stage.github.addRepository('acme/lib', { isPrivate: false });
    stage.github.addRepository('acme/vault');
    await stage.restart({
      github: { repository: 'acme/*' },
      feishu: { appId: feishu.appId },
      policy: { allow: ['owner', alice] },
      repositories: { 'acme/lib': { policy: { allow: [bob] } } },
    });
    ({ app } = stage.stepper.rig);
    await chats.join(stage);
  });

  const repositoryOf = async (id) => (await stage.steward.ticket(id)).repository;
  async function acceptedIn(message) {
    return repositoryOf(await stage.acknowledged(message));
  }

  it('works in the one that is named, the only one open to the person, or the one that the router picks', async () => {
    assert.equal(
      await acceptedIn(await feishu.as('alice').write(chat, '@steward fix acme/site.')),
      'acme/site',
    );
    assert.equal(await acceptedIn(await feishu.as('bob').write(chat, '@steward fix acme/site')), 'acme/lib');
    assert.deepEqual(stage.evals.map(isChoosing), [false, false]);

    stage.onEval((turn) => accept(turn, { repository: 'site', title: 'Mend the front page' }));
    const message = await feishu.as('alice').write(chat, '@steward the front page is broken');
    assert.equal(await acceptedIn(message), 'acme/site');
    const [choosing, judging] = stage.evals.slice(2);
    assert.match(choosing.prompt, /# Repositories\n\n- `acme\/docs`\n- `acme\/site`\n\n/);
    assert.doesNotMatch(choosing.prompt, /T-1|Fix the docs/);
    assert.match(judging.prompt, /The repository is `acme\/site`[^]*T-1 /);
    assert.doesNotMatch(judging.prompt, /T-2/);

    // The thread stays with its repository, whatever is named in it later.
    await feishu.as('alice').reply(message, '@steward stop');
    await stage.expectReply(message, 'Stopped T-3');
    stage.onEval(async (turn) => {
      assert.match(
        (await turn.call('decide', { ...acceptance, repository: 'acme/docs' })).text,
        /about acme\/site/,
      );
      await decide(turn, { decision: 'answer', reply: 'That needs a new thread.' });
    });
    feishu.pass(2000);
    await feishu.as('alice').reply(message, '@steward now in acme/docs');
    await stage.expectReply(message, 'needs a new thread');
  });

  it('asks where it is unclear, goes on at the answer, and knows no name that is not open to the chat', async () => {
    stage.onEval(async (turn) => {
      if (!isChoosing(turn)) return accept(turn);
      assert.doesNotMatch(turn.prompt.replaceAll('in acme/vault', ''), /vault|acme\/lib/);
      for (const tool of ['read', 'tickets', 'search']) assert.ok((await turn.call(tool, {})).refused);
      await accept(turn, { repository: 'acme/vault' });
    });
    const question = /^Which repository is this for\?.*\n\n- `acme\/docs`\n- `acme\/site`\n\nref/;
    const message = await feishu.as('alice').write(chat, '@steward fix the typo in acme/vault');
    await stage.expectReply(message, question);
    await feishu.as('alice').reply(message, 'whichever is in acme/vault');
    await stage.expectReply(message, question);

    await feishu.as('alice').reply(message, 'Site');

    assert.equal(await acceptedIn(message), 'acme/site');
    assert.match((await stage.steward.ticket('T-1')).request.text, /fix the typo/);

    const calledOff = await feishu.as('alice').write(chat, '@steward fix another');
    await stage.expectReply(calledOff, question);
    await feishu.as('alice').reply(calledOff, '@steward stop');
    await stage.expectReply(calledOff, /./);
    const { id } = await feishu.as('alice').reply(calledOff, 'docs');
    await stage.until(async () => (await stage.steward.explain({ url: `feishu:message:${id}` }))[0].reason);
    assert.equal((await stage.steward.status()).tickets.length, 1);
  });

  it('reaches a private one only while the settings list it', async () => {
    app.chatAccess = { feishu: ['acme/vault'] };
    stage.onEval((turn) => decide(turn, { decision: 'answer', reply: 'It is fine.' }));
    const message = await feishu.as('alice').write(chat, '@steward how is it?');
    await stage.expectReply(message, 'It is fine.');
    assert.match(stage.evals[0].prompt, /The repository is `acme\/vault`/);
    await stage.expectReply(
      await feishu.as('bob').write(chat, '@steward and for me?'),
      'There is no repository',
    );

    app.chatAccess = undefined;
    await feishu.as('alice').reply(message, '@steward and now?');

    await stage.expectReply(message, 'I can no longer work on the repository of this thread');
    assert.equal(stage.evals.length, 1);
  });

  it('lets the operator ask about any, and answer its question', async () => {
    const { db } = app.ledger;
    const vault = app.repositories.served().find(({ name }) => name === 'acme/vault').key;
    await ask(stage.operator, 'Fix it as in acme/site', vault);
    const { thread } = await ask(stage.operator, 'Fix the typo');
    await stage.settle();
    assert.equal(await repositoryOf('T-1'), 'acme/vault');
    assert.match((await repliesOn(db, thread))[0].text, RegExp(`steward reply ${thread} NAME[^]*acme/vault`));

    assert.equal((await answerQuestion(stage.operator, thread, 'acme/lib')).text, 'Fix the typo');
    await stage.settle();

    assert.equal(await repositoryOf('T-2'), 'acme/lib');
    assert.equal(await answerQuestion(stage.operator, thread, 'acme/site'), undefined);
    const { id } = await stage.request();
    await reply(stage.operator, id, 'And more');
    const { threads } = await stage.steward.ticket(id);
    assert.equal(await threadRepository(db, threads.at(-1).thread), 'github');
  });

  describe('after a restore that forgot the ticket of a thread', () => {
    async function threadOfForgotten(pullIn?: string, kind = 'result') {
      stage.onEval((turn) => decide(turn, { decision: 'answer', reason: 'A greeting.', reply: 'Hello.' }));
      const root = await feishu.as('alice').write(chat, '@steward hello');
      await stage.expectReply(root, 'Hello.');
      const post = {
        ticket: 'T-9',
        key: '',
        answers: '',
        text: '',
        is_foreign: 0,
        is_applied: 1,
        at: 0,
        seen_at: 0,
      };
      await addUnrecorded(app.ledger.db, { ...post, kind, url: 'reply', thread: root.thread });
      const repository = app.repositories.served().find(({ name }) => name === pullIn)?.key;
      if (repository)
        await addUnrecorded(app.ledger.db, {
          ...post,
          kind: 'pull',
          url: 'pull',
          thread: `${repository}/7`,
          repository,
        });
      stage.onEval((turn) => accept(turn, isChoosing(turn) ? { repository: 'site' } : {}));
      return root;
    }

    it('takes a follow-up with no mention', async () => {
      const root = await threadOfForgotten();
      await feishu.as('alice').reply(root, 'One more page.');
      assert.equal(await acceptedIn(root), 'acme/site');
    });

    it("keeps to the repository of that ticket's pull request", async () => {
      const root = await threadOfForgotten('acme/docs');
      await feishu.as('alice').reply(root, 'One more page.');
      assert.equal(await acceptedIn(root), 'acme/docs');
    });

    it('keeps to it too if the ticket had only been acknowledged', async () => {
      const root = await threadOfForgotten('acme/docs', 'acknowledgement');
      await feishu.as('alice').reply(root, '@steward one more page');
      assert.equal(await acceptedIn(root), 'acme/docs');
    });
  });
});
