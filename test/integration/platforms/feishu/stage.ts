import { feishuSource } from '../../../../src/platforms/feishu/index.ts';
import { eventually } from '../../../support/eventually.ts';
import { type Feishu, startFeishu } from '../../../support/feishu/index.ts';
import { Reader } from '../github/stage.ts';

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

export function sourceOn({ appId, appSecret, url }: Feishu, options = {}) {
  const pace = { pollInterval: 1000 * DAY, writeInterval: 0, settleTime: 0, requestTimeout: 20_000 };
  return feishuSource({ appId, appSecret, domain: url, readAll: [], ...pace, ...options });
}

/** Listens as the service does, and hands the hints to the next poll. */
export class Listener extends Reader {
  /** What the receiver was last told, and what the last batch said. */
  trouble;
  troubles;
  ownPosts;
  /** Stands for the ledger's write of a hint. */
  store = async (hint) => void this.hints.push(hint);
  #connection;

  async peek(hints = []) {
    const batch = await super.peek(hints);
    this.troubles = batch.troubles;
    this.ownPosts = batch.ownPosts;
    return batch;
  }

  async listen() {
    this.#connection = await this.source.listen({
      notify: (hint) => this.store(hint),
      trouble: (message) => (this.trouble = message),
    });
  }

  async expectRing() {
    await eventually(() => this.hints.length > 0, { what: 'a hint' });
  }

  /** The triggers that a new connection recovers. */
  async connect() {
    await this.listen();
    await this.expectRing();
    return this.poll();
  }

  async hangUp() {
    await this.#connection?.close();
  }
}

export const textsOf = (triggers) => triggers.map(({ text }) => text);

/** Gives each test its own stand-in, and a source that is connected and has made its first poll. */
export function useStage(assign, options = {}) {
  let feishu, listener;
  beforeEach(async () => {
    feishu = await startFeishu();
    const source = sourceOn(feishu, options);
    listener = new Listener(source);
    await listener.connect();
    assign({ feishu, source, listener, team: feishu.team, alice: feishu.as('alice'), bob: feishu.as('bob') });
  });
  afterEach(async () => {
    await listener.hangUp();
    await feishu.close();
  });
}
