import ms from 'ms';
import { z } from 'zod';
import type { FeishuOptions } from '../platforms/feishu/index.ts';
import type { ChatAccess } from '../policy/chat-access.ts';
import { repositoryList } from './repository-list.ts';
import { duration, parsed, refuse, section, set, url } from './values.ts';

export type FeishuSettings = Omit<FeishuOptions, 'appSecret'> & { readonly repositories?: ChatAccess };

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

/** A value under each group's id, and under `direct` for all direct chats. It gives them under Feishu's scopes. */
export function byChat<Value>(value: z.ZodType<Value>, what: string): z.ZodType<Record<string, Value>> {
  return z
    .record(z.string(), value, { error: `must hold ${what} under each chat's id, or under direct.` })
    .nullish()
    .transform((values, context) => {
      const scoped = Object.entries(values ?? {}).map(([chat, each]) => {
        if (!/^(?:direct|oc_\w+)$/.test(chat)) {
          refuse(context, "is not a chat. Give a chat's id, which starts with oc_, or direct.", [chat]);
        }
        return [`feishu:${chat}`, each] as const;
      });
      return Object.fromEntries(scoped);
    });
}

/** One list for all chats, or one for each. */
const chatAccess: z.ZodType<ChatAccess> = z.unknown().transform((written, context) => {
  const isByChat = typeof written === 'object' && !Array.isArray(written);
  const schema = isByChat
    ? byChat(repositoryList, 'a list')
    : repositoryList.transform((feishu) => ({ feishu }));
  const { data, error } = schema.safeParse(written);
  for (const { message, path } of error?.issues ?? []) refuse(context, message, path);
  return data ?? z.NEVER;
});

export const feishuSection: z.ZodType<FeishuSettings> = section({
  appId,
  domain: domain.prefault('feishu'),
  repositories: chatAccess.optional(),
  readAll: set(chatId).default([]),
  pollInterval: duration().default(ms('1h')),
  writeInterval: duration({ least: 0 }).default(250),
  settleTime: duration({ least: 0 }).default(ms('10s')),
  requestTimeout: duration().default(ms('15s')),
});
