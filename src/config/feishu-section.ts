import ms from 'ms';
import type { z } from 'zod';
import type { FeishuOptions } from '../platforms/feishu/index.ts';
import { duration, parsed, section, set, url } from './values.ts';

export type FeishuSettings = Omit<FeishuOptions, 'appSecret'>;

const domains = new Map([
  ['feishu', 'https://open.feishu.cn'],
  ['lark', 'https://open.larksuite.com'],
]);

/** With an id of any other form, the SDK never connects and reports nothing. */
const appId = parsed("the app's id: cli_ and 16 hex digits", (written) =>
  /^cli_[\da-fA-F]{16}$/.test(written) ? written : undefined,
);

const domain = parsed(
  'feishu, lark or the URL of a private deployment',
  (written) => domains.get(written.toLowerCase()) ?? url.safeParse(written).data,
);

const chatId = parsed("a chat's id, which starts with oc_", (written) =>
  /^oc_\w+$/.test(written) ? written : undefined,
);

export const feishuSection: z.ZodType<FeishuSettings> = section({
  appId,
  domain: domain.prefault('feishu'),
  readAll: set(chatId).default([]),
  pollInterval: duration().default(ms('1h')),
  writeInterval: duration({ least: 0 }).default(250),
  settleTime: duration({ least: 0 }).default(ms('10s')),
  requestTimeout: duration().default(ms('15s')),
});
