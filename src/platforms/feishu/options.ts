/** Durations are in milliseconds. */
export interface FeishuOptions {
  readonly appId: string;
  /** Empty when it is not set, which is a problem of this source and no reason to stop the others. */
  readonly appSecret: string;
  /** The address of the open API. */
  readonly domain: string;
  /** Group chats in which every message is a trigger. */
  readonly readAll: readonly string[];
  /** How often history is read as a backstop to the long connection. */
  readonly pollInterval: number;
  /** The least time between writes. */
  readonly writeInterval: number;
  readonly settleTime: number;
  readonly requestTimeout: number;
}
