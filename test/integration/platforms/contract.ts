import assert from 'node:assert/strict';
import type { Person } from '../../../src/domain/person.ts';
import type { Message } from '../../../src/domain/trigger.ts';
import { parseCommand } from '../../../src/intake/commands.ts';
import { readChannel } from '../../../src/platforms/conventions.ts';
import { SourceError } from '../../../src/platforms/source-error.ts';
import type { Source } from '../../../src/platforms/source.ts';
import { permit, Reader } from './github/stage.ts';

/** What the contract needs of any source. Each test gets a new one. */
export interface Stage {
  source: Source;
  /** An allow list that names the person who asks. */
  allow: string[];
  /** Opens a thread that addresses Steward. A source that is not polled gives the message that it stored. */
  ask(text: string): Promise<Message | void>;
  close(): Promise<void>;
}

/** What it needs of a source that lives on a server. The calls act on the thread of the latest `ask`. */
export interface RemoteStage extends Stage {
  /** Another instance, as after a restart. */
  reopen(): Promise<Source>;
  /** The same person writes again, addressing Steward or nobody. */
  followUp(text: string, addressed: boolean): Promise<void>;
  /** Makes all that was written so far clearly older than now. */
  age(): Promise<void> | void;
  /** The raw text of all that Steward has posted. */
  replies(): string[] | Promise<string[]>;
  reactions(): number | Promise<number>;
  /** Entries that would name this person, if the source took another source's entries for its own. */
  foreignEntries(person: Person): string[];
  /** Text that would notify people, if it were posted as it is. */
  ping: string;
  removeThread(): Promise<void> | void;
  /** The next reply is stored, and its answer lost. */
  loseNextAnswer(): void;
  /** `status` is one of the contract's `limitStatuses`. */
  limitNextReply(seconds: number, status?: number): void;
  goDown(): void;
}

const failsAs = (kind) => (error) => error instanceof SourceError && error.fault.kind === kind;
const replyTo = ({ thread }: Message, key = 'key1', text = 'Done.') => ({ key, to: { thread }, text });

function useStage<S extends Stage>(open: () => Promise<S>) {
  const current = {} as { stage: S; source: Source; reader: Reader; request: () => Promise<Message> };
  beforeEach(async () => {
    const stage = await open();
    const reader = new Reader(stage.source);
    const request = async () => (await stage.ask('fix the typo')) ?? reader.one();
    Object.assign(current, { stage, source: stage.source, reader, request });
    await reader.poll();
  });
  afterEach(() => current.stage.close());
  return current;
}

/** What holds for every source. */
export function keepsTheContract(open: () => Promise<Stage>) {
  describe('as any source', () => {
    const now = useStage(open);

    it('names its triggers, threads and people after itself', async () => {
      const { id, thread, sender, addressee, text, at } = await now.request();
      for (const name of [id, thread]) assert.ok(name.startsWith(`${now.source.name}:`), name);
      assert.deepEqual([sender.source, sender.kind, addressee], [now.source.name, 'person', 'steward']);
      assert.match(text, /fix the typo/);
      assert.match(at, /^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
    });

    it('makes two triggers of the same words said twice', async () => {
      assert.notEqual((await now.request()).id, (await now.request()).id);
    });

    it('reads a discussion, with the id and the author that the trigger has', async () => {
      const { id, thread, sender } = await now.request();
      const discussion = await now.source.read(thread);
      assert.deepEqual([discussion.thread.id, discussion.thread.open], [thread, true]);
      assert.deepEqual(
        discussion.posts.map((post) => [post.id, post.author, post.own]),
        [[id, sender, false]],
      );
    });

    it('knows its own addresses, and no others', async () => {
      const { thread, url } = await now.request();
      assert.equal(now.source.threadAt(url), thread);
      assert.equal(now.source.threadAt((await now.source.read(thread)).thread.url), thread);
      for (const other of ['', 'https://example.com/other/place/issues/1', 'elsewhere:1']) {
        assert.equal(now.source.threadAt(other), undefined);
      }
    });

    it('allows the person who is listed, and no namesake on another source', async () => {
      const { sender } = await now.request();
      assert.equal(await now.source.allows(sender, now.stage.allow), true);
      assert.equal(await now.source.allows({ ...sender, source: 'elsewhere' }, now.stage.allow), false);
      assert.equal(await now.source.allows({ ...sender, kind: 'deleted' }, now.stage.allow), false);
    });

    it('asks for one permit, and finds what it sent', async () => {
      const reply = replyTo(await now.request());
      let permits = 0;
      const url = await now.source.send(reply, () => (permits++, permit()));
      assert.deepEqual([permits, await now.source.find(reply)], [1, url]);
    });

    it('passes on the error with which a permit calls a write off', async () => {
      const stopped = new Error('Stopped');
      const sending = now.source.send(replyTo(await now.request()), () => Promise.reject(stopped));
      await assert.rejects(sending, (error) => error === stopped);
    });
  });
}

/** What holds besides for a source that lives on a server. */
export function keepsTheRemoteContract(
  open: () => Promise<RemoteStage>,
  { limitStatuses = [undefined] } = {},
) {
  keepsTheContract(open);

  describe('as a source on a server', () => {
    const now = useStage(open);

    it('reads no history at its first start', async () => {
      await now.stage.ask('long ago');
      await now.stage.age();
      await new Reader(await now.stage.reopen()).nothing();
    });

    it('reads a batch again that was not stored, and not one that was', async () => {
      await now.stage.ask('fix the typo');
      const { triggers } = await now.reader.peek();
      assert.deepEqual([await now.reader.one()], triggers);
      await now.reader.nothing();
    });

    it('reads all that a restart missed, oldest first, from the cursor alone', async () => {
      now.reader.watched.push((await now.request()).thread);
      await now.stage.followUp('one', false);
      await now.stage.followUp('two', false);
      now.reader.source = await now.stage.reopen();
      const missed = (await now.reader.poll()).map(({ text, addressee }) => [text, addressee]);
      assert.deepEqual(missed, [
        ['one', 'nobody'],
        ['two', 'nobody'],
      ]);
    });

    it('gives commands that parse with its handles', async () => {
      await now.request();
      await now.stage.followUp('stop', true);
      assert.equal(parseCommand((await now.reader.one()).text, now.source.handles)?.name, 'stop');
    });

    it('allows nobody by the entries of another source', async () => {
      const { sender } = await now.request();
      assert.equal(await now.source.allows(sender, now.stage.foreignEntries(sender)), false);
    });

    it('shows its own reply in the discussion without the key, and never as a trigger', async () => {
      const message = await now.request();
      now.reader.watched.push(message.thread);
      await now.source.send(replyTo(message), permit);
      const { own, text } = (await now.source.read(message.thread)).posts.at(-1);
      assert.deepEqual([own, text], [true, 'Done.']);
      await now.reader.nothing();
    });

    it('finds a reply by its key alone, and not in a copy by someone else or inside another reply', async () => {
      const message = await now.request();
      await now.source.send(replyTo(message, 'key1'), permit);
      const [posted] = await now.stage.replies();
      assert.equal(await now.source.find(replyTo(message, 'key2')), undefined);

      const other = await now.request();
      await now.stage.followUp(posted, false);
      await now.source.send(replyTo(other, 'key3', posted), permit);
      assert.equal(await now.source.find(replyTo(other, 'key1')), undefined);
    });

    it('calls a lost answer unclear, and finds the reply after a restart', async () => {
      const reply = replyTo(await now.request());
      now.stage.loseNextAnswer();
      await assert.rejects(now.source.send(reply, permit), failsAs('unclear'));
      assert.ok(await (await now.stage.reopen()).find(reply));
      assert.equal((await now.stage.replies()).length, 1);
    });

    it('posts nothing without a permit, or after its deadline', async () => {
      const reply = replyTo(await now.request());
      await assert.rejects(now.source.send(reply, () => Promise.reject(new Error('Stopped'))));
      await assert.rejects(
        now.source.send(reply, async () => AbortSignal.abort()),
        SourceError,
      );
      assert.deepEqual(await now.stage.replies(), []);
    });

    for (const status of limitStatuses)
      it(`tells how long a rate limit lasts${status ? `, given with ${status}` : ''}`, async () => {
        const reply = replyTo(await now.request());
        now.stage.limitNextReply(60, status);
        const error = await now.source.send(reply, permit).catch((failure) => failure);
        assert.ok(failsAs('rateLimited')(error) && error.fault.wait > 50_000, error);
      });

    it('calls a thread that was removed gone', async () => {
      const reply = replyTo(await now.request());
      await now.stage.removeThread();
      await assert.rejects(now.source.send(reply, permit), failsAs('gone'));
    });

    it('takes an outage for neither an empty batch nor a missing reply', async () => {
      const reply = replyTo(await now.request());
      now.stage.goDown();
      await assert.rejects(now.reader.peek(), SourceError);
      await assert.rejects(now.source.find(reply), SourceError);
    });

    it('keeps text from pinging, and cuts a long one with its key intact', async () => {
      const reply = replyTo(await now.request(), 'key1', `${now.stage.ping} ${'长'.repeat(70_000)}`);
      const url = await now.source.send(reply, permit);
      assert.ok(!(await now.stage.replies())[0].includes(now.stage.ping));
      assert.equal(await now.source.find(reply), url);
    });

    it('shows one pair of eyes, however often it reacts', async () => {
      const message = await now.request();
      await now.source.react(message);
      await now.source.react(message);
      assert.equal(await now.stage.reactions(), 1);
    });
  });
}

/** What it needs of a chat service. */
export interface ChatStage extends RemoteStage {
  /** As the settings name a group that the bot is in, and one that it is not in. */
  channel: string;
  closedChannel: string;
  /** The raw text of what Steward has posted outside any thread. */
  notices(): string[];
  loseNextNotice(): void;
}

/** What holds besides for a chat service. */
export function keepsTheChatContract(open: () => Promise<ChatStage>) {
  keepsTheRemoteContract(open);

  describe('as a chat', () => {
    const now = useStage(open);
    const noticeTo = (channel: string, key = 'abcdef012345') => {
      return { key, to: { thread: readChannel(channel) }, text: `${now.stage.ping} T-1`, since: Date.now() };
    };

    it('posts a notice into a channel, finds it after a lost answer, and replies under it', async () => {
      const notice = noticeTo(now.stage.channel);
      assert.equal(await now.source.find(notice), undefined);
      now.stage.loseNextNotice();
      await assert.rejects(now.source.send(notice, permit), failsAs('unclear'));

      const url = await (await now.stage.reopen()).find(notice);
      const [posted, ...others] = now.stage.notices();
      assert.ok(url && others.length === 0 && !posted.includes(now.stage.ping));
      const { triggers, ownPosts } = await now.reader.peek();
      assert.deepEqual([triggers, ownPosts], [[], []]);

      const over = { key: 'key2', to: { thread: now.source.threadAt(url) }, text: 'It is over.' };
      assert.equal(await now.source.send(over, permit), await now.source.find(over));
      assert.equal(now.stage.notices().length, 1);
    });

    it('keeps a notice for a channel that the bot is not in, and names the fix', async () => {
      const error = await now.source
        .send(noticeTo(now.stage.closedChannel), permit)
        .catch((failure) => failure);
      assert.ok(failsAs('refused')(error), error);
      assert.match(error.message, /(Add|Invite) the bot/);
    });
  });
}
