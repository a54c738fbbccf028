import assert from 'node:assert/strict';
import { text as readText } from 'node:stream/consumers';
import { visibleText } from '../../../../src/intake/visible-text.ts';
import { parseCommand } from '../../../../src/intake/commands.ts';
import { BOT, chatIdOf, openIdOf } from '../../../support/feishu/index.ts';
import { textsOf, useStage } from './stage.ts';

describe('messages on Feishu', () => {
  let feishu, source, listener, team, alice, bob;
  useStage((stage) => ({ feishu, source, listener, team, alice, bob } = stage), {
    readAll: [chatIdOf('bugs')],
  });

  it('reads a mention in a group with one request, also when it is delivered twice', async () => {
    feishu.faults.deliverTwice();
    const before = feishu.requests.length;
    const asked = await alice.write(team, '@steward ask @bob, then fix it');
    assert.equal(listener.hints.length, 2);

    const { url, at, ...trigger } = await listener.one();
    assert.deepEqual(trigger, {
      kind: 'message',
      id: `feishu:message:${asked.id}`,
      thread: asked.thread,
      sender: { source: 'feishu', id: alice.id, login: alice.id, kind: 'person' },
      text: '@steward ask @bob, then fix it',
      scope: `feishu:${team.id}`,
      addressee: 'steward',
    });
    assert.equal(Date.parse(at), asked.record.at);
    assert.equal(feishu.requests.length - before, 1);
    await listener.nothing();
  });

  it('cuts a long title before a word, which may be a secret', async () => {
    const asked = await alice.write(team, `@steward ${'改'.repeat(80)}key-0123456789abcdef`);

    assert.equal((await source.read(asked.thread)).thread.title, `@steward ${'改'.repeat(80)}…`);
  });

  it('hides nothing from the models that its readers see', async () => {
    await alice.write(team, '@steward fix this:\n<?php echo 1;');
    assert.match(visibleText((await listener.one()).text), /<\?php echo 1;$/);
  });

  it('spends no request on other talk, and hears no bot', async () => {
    const before = feishu.requests.length;
    const lunch = await alice.write(team, 'lunch, @bob? @_all');
    await bob.reply(lunch, 'yes');
    await feishu.as('cli_otherbot').write(team, '@steward fix it');
    await listener.nothing(1);
    assert.equal(feishu.requests.length, before);
    await listener.nothing();
  });

  it('reads all messages of a chat that is so set', async () => {
    const bugs = feishu.addGroup('bugs', ['alice']);
    await alice.write(bugs, 'the build is red');
    await alice.write(bugs, '@bob look');
    const heard = (await listener.poll()).map(({ addressee, scope }) => [addressee, scope]);
    assert.deepEqual(heard, [
      ['nobody', `feishu:${bugs.id}`],
      ['others', `feishu:${bugs.id}`],
    ]);
  });

  it('takes a direct message as addressed, and a command there without a mention', async () => {
    const asked = await alice.writeDirectly('fix the typo');
    await alice.reply(asked, 'Stop, please');
    const [request, command] = await listener.poll();
    assert.deepEqual(
      [request.text, request.addressee, request.scope],
      ['fix the typo', 'steward', 'feishu:direct'],
    );
    assert.equal(parseCommand(command.text, source.handles)?.name, 'stop');
  });

  it('takes a mention of a namesake for neither a request nor a command', async () => {
    await alice.reply(await alice.write(team, '@steward fix it'), '@Steward stop');
    const [, { addressee, text }] = await listener.poll();
    assert.deepEqual([addressee, parseCommand(text, source.handles)], ['others', undefined]);
  });

  it('follows a thread from the mention on, in its topic and in quoting replies', async () => {
    const root = await bob.write(team, 'The install guide is wrong\nIt says v1');
    await bob.reply(root, 'earlier talk');
    await alice.reply(root, '@steward fix this');
    await alice.reply(root, 'and the index');
    await bob.reply(root, 'quoting', { inTopic: false });

    assert.deepEqual(textsOf(await listener.poll()), ['@steward fix this', 'and the index', 'quoting']);
    const { title, author } = listener.threads.get(root.thread);
    assert.deepEqual([title, author.id], ['The install guide is wrong', bob.id]);
    await listener.nothing();
    assert.equal((await source.read(root.thread)).posts.length, 5);
  });

  it('tells the tenth mention from the first', async () => {
    const text = `${[...'abcdefghi'].map((name) => `@${name}`).join(' ')} @steward go`;
    await alice.write(team, text);
    assert.equal((await listener.one()).text, text);
  });

  it('reads a rich post as Markdown, however it is wrapped and names the bot', async () => {
    const post = (user_id) => ({
      title: 'Crash',
      content: [
        [
          { tag: 'at', user_id, user_name: BOT.name },
          { tag: 'text', text: 'see ' },
          { tag: 'a', text: 'the log', href: 'https://example.com/log' },
        ],
        [{ tag: 'code_block', language: 'JS', text: 'a("```")\n' }],
        [{ tag: 'img', image_key: 'img_1' }],
      ],
    });
    const mentions = [{ key: '@_user_1', ...BOT }];
    await alice.write(team, { type: 'post', content: post('@_user_1'), mentions });
    await alice.write(team, { type: 'post', content: { zh_cn: post(BOT.id) }, mentions });
    const text =
      'Crash\n\n@steward see [the log](https://example.com/log)\n````js\na("```")\n````\n![](feishu-image:img_1)';
    assert.deepEqual(textsOf(await listener.poll()), [text, text]);
  });

  it("opens an image of the thread, and not another thread's", async () => {
    await alice.writeDirectly({ type: 'image', content: { image_key: 'img_v3_own-1' } });
    const { thread, text } = await listener.one();
    await alice.write(team, { type: 'image', content: { image_key: 'img_other' } });
    const open = (key) => source.openAttachment(thread, `feishu-image:${key}`, AbortSignal.timeout(50_000));

    assert.equal(text, '![](feishu-image:img_v3_own-1)');
    assert.equal(await readText(await open('img_v3_own-1')), '"the bytes of img_v3_own-1"');
    assert.equal(await open('img_other'), undefined);
  });

  it('skips a malformed message by name, and reads the rest', async () => {
    const bad = await alice.writeDirectly({ type: 'post', content: { content: 7 } });
    await alice.writeDirectly({ type: 'file', content: { file_key: 'file_1' } });
    assert.equal((await listener.one()).text, '(file, not shown)');
    assert.deepEqual(
      listener.skipped.map(({ id }) => id),
      [`feishu:message:${bad.id}`],
    );
  });

  it('skips a message for which Feishu answers with nothing, so that its hint blocks no other', async () => {
    const empty = await alice.write(team, '@steward one');
    await alice.write(team, '@steward two');
    feishu.faults.fail({ path: empty.id }, 0, 'success', 200);
    assert.equal((await listener.one()).text, '@steward two');
    assert.equal(listener.skipped[0].id, `feishu:message:${empty.id}`);
  });

  it('makes nothing of a message that is recalled before it is read', async () => {
    await alice.recall(await alice.write(team, '@steward delete everything'));
    await listener.nothing();
  });

  it('takes the recall of a request as its thread deleted, and leaves a recalled reply out', async () => {
    const asked = await alice.write(team, '@steward fix it');
    const slip = await alice.reply(asked, 'wrong chat');
    const [request, followUp] = await listener.poll();
    await alice.recall(slip);
    await listener.nothing();
    await source.react(followUp);
    assert.deepEqual(
      (await source.read(asked.thread)).posts.map(({ id }) => id),
      [request.id],
    );

    await alice.recall(asked);
    const { kind, change, thread } = await listener.one();
    assert.deepEqual([kind, change, thread], ['thread', 'deleted', asked.thread]);
    assert.equal(listener.threads.get(thread).open, false);
  });

  it('shows an edit in the discussion, and makes no second trigger of it', async () => {
    const asked = await alice.write(team, '@steward fix it');
    await listener.one();
    alice.edit(asked, '@steward fix that');
    await listener.nothing();
    const [{ text, edit }] = (await source.read(asked.thread)).posts;
    assert.deepEqual([text, edit.by.id], ['@steward fix that', alice.id]);
  });

  describe('who is allowed', () => {
    const person = (name) => ({
      source: 'feishu',
      id: openIdOf(name),
      login: openIdOf(name),
      kind: 'person',
    });

    it("keeps in step with a chat's members, past the first page", async () => {
      const names = Array.from({ length: 120 }, (_, index) => `member${index}`);
      const chat = feishu.addGroup('maintainers', names);
      const allows = (name) => source.allows(person(name), [`feishu:chat:${chat.id}`]);
      assert.deepEqual([await allows('member119'), await allows('dave')], [true, false]);
      await feishu.addMember(chat, 'dave');
      assert.equal(await allows('dave'), true);
      await feishu.removeMember(chat, 'member119');
      assert.equal(await allows('member119'), false);
    });

    it('cannot say while a listed chat cannot be read, unless another entry decides', async () => {
      const allow = [`feishu:chat:${chatIdOf('unknown')}`, `feishu:chat:${team.id}`];
      assert.equal(await source.allows(person('alice'), allow), true);
      await assert.rejects(source.allows(person('dave'), allow), /members of oc_.*Add the bot/);
    });
  });
});
