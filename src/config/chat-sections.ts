import ms from 'ms';
import { z } from 'zod';
import { type ChatName, isGroupOn } from '../platforms/conventions.ts';
import type { FeishuOptions } from '../platforms/feishu/index.ts';
import type { SlackOptions } from '../platforms/slack/index.ts';
import type { ChatAccess } from '../policy/chat-access.ts';
import { repositoryList } from './repository-list.ts';
import { duration, parsed, refuse, section, set, url } from './values.ts';

interface OpenToChats {
  readonly repositories?: ChatAccess;
}

export type FeishuSettings = Omit<FeishuOptions, 'appSecret'> & OpenToChats;
export type SlackSettings = Omit<SlackOptions, 'botToken' | 'appToken'> & OpenToChats;

const groups: Readonly<Record<ChatName, { word: string; id: string }>> = {
  feishu: { word: 'chat', id: "a chat's id, which starts with oc_" },
  slack: { word: 'channel', id: "a channel's id, such as C0123ABCD" },
};

/** A value under each group's id, and under `direct` for all direct chats. It gives them under the source's scopes. */
export function byChat<Value>(
  name: ChatName,
  value: z.ZodType<Value>,
  what: string,
): z.ZodType<Record<string, Value>> {
  const { word, id } = groups[name];
  return z
    .record(z.string(), value, { error: `must hold ${what} under each ${word}'s id, or under direct.` })
    .nullish()
    .transform((values, context) => {
      const scoped = Object.entries(values ?? {}).map(([chat, each]) => {
        if (chat !== 'direct' && !isGroupOn[name](chat))
          refuse(context, `is not a ${word}. Give ${id}, or direct.`, [chat]);
        return [`${name}:${chat}`, each] as const;
      });
      return Object.fromEntries(scoped);
    });
}

/** One list for all chats, or one for each. */
function chatAccess(name: ChatName): z.ZodType<ChatAccess> {
  return z.unknown().transform((written, context) => {
    const isByChat = typeof written === 'object' && !Array.isArray(written);
    const schema = isByChat
      ? byChat(name, repositoryList, 'a list')
      : repositoryList.transform((all) => ({ [name]: all }));
    const { data, error } = schema.safeParse(written);
    for (const { message, path } of error?.issues ?? []) refuse(context, message, path);
    return data ?? z.NEVER;
  });
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- Its type is its settings'.
function chatSettings(name: ChatName, writeInterval: number) {
  return {
    repositories: chatAccess(name).optional(),
    readAll: set(
      parsed(groups[name].id, (written) => (isGroupOn[name](written) ? written : undefined)),
    ).default([]),
    pollInterval: duration().default(ms('1h')),
    writeInterval: duration({ least: 0 }).default(writeInterval),
    settleTime: duration({ least: 0 }).default(ms('10s')),
    requestTimeout: duration().default(ms('15s')),
  };
}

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

export const feishuSection: z.ZodType<FeishuSettings> = section({
  appId,
  domain: domain.prefault('feishu'),
  ...chatSettings('feishu', 250),
});

export const slackSection: z.ZodType<SlackSettings> = section({
  apiUrl: url.prefault('https://slack.com/api'),
  ...chatSettings('slack', 1000),
});

/** Slack needs no setting, so its key with nothing after it sets it up too. */
export function withBareSlack(input: unknown): unknown {
  const written = z.record(z.string(), z.unknown()).safeParse(input).data;
  return written && 'slack' in written ? { ...written, slack: written.slack ?? {} } : input;
}
