import type { KnownBlock } from '@slack/web-api';
import { z } from 'zod';
import { type Button, buttonCommands } from '../../domain/button.ts';
import { type ChatMessage, chatPerson } from '../chat/message.ts';
import { handle } from '../chat/text.ts';
import { sourceName, tsToTime, threadTs, timeToTs } from './references.ts';

const looks = {
  approve: { label: 'Approve', style: 'primary' },
  retry: { label: 'Retry', style: 'primary' },
  stop: { label: 'Stop', style: 'danger' },
} as const;

/** Each button names its ticket and the key of the reply that it stands under. */
export function buttonsBlock(buttons: readonly Button[], key: string): KnownBlock {
  const elements = buttons.map(({ command, ticket }) => {
    const { label, style } = looks[command];
    const text = { type: 'plain_text', text: label } as const;
    return { type: 'button', action_id: command, value: `${ticket} ${key}`, text, style } as const;
  });
  return { type: 'actions', elements };
}

const id = z.string().regex(/^\w+$/);
const ts = z.string().regex(/^\d+\.\d+$/);
const whereabouts = z.object({ channel_id: id, message_ts: ts, ts, thread_ts: ts }).partial().default({});
const action = z.object({
  action_id: z.enum(buttonCommands),
  value: z.string().regex(/^T-\d+ \w+$/),
  action_ts: ts.optional().catch(undefined),
});
const payload = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id }),
  channel: z.object({ id }).optional(),
  container: whereabouts,
  message: whereabouts,
  actions: z.tuple([action], z.unknown()),
});

/** A press as its hint keeps it. Slack has no record of one. */
const press = z.object({
  user: id,
  chat: id,
  root: ts,
  on: ts,
  at: ts,
  command: z.enum(buttonCommands),
  value: z.string(),
});
type Press = z.output<typeof press>;

/** Nothing for any other interaction. */
export function pressIn(json: unknown, now: number): Press | undefined {
  const { data } = payload.safeParse(json);
  if (!data) return undefined;
  const { user, channel, container, message } = data;
  const [{ action_id: command, value, action_ts: at = timeToTs(now) }] = data.actions;
  const on = container.message_ts ?? message.ts;
  const root = container.thread_ts ?? message.thread_ts;
  return press.safeParse({
    user: user.id,
    chat: container.channel_id ?? channel?.id,
    root,
    on,
    at,
    command,
    value,
  }).data;
}

/** The same whenever Slack delivers it, and no message's. */
export const idOfPress = ({ user, command, at }: Press): string => `${command}_${user}_${at}`;

/** A press as the command that its presser could have written. */
export function parsePress(json: unknown): ChatMessage | undefined {
  const { data } = press.safeParse(json);
  if (!data) return undefined;
  const { user, chat, root, on, at, command, value } = data;
  const [ticket = '', key = ''] = value.split(' ');
  return {
    ...{ chat, root, id: idOfPress(data), topic: threadTs(data) },
    ...{ at: tsToTime(at), editedAt: undefined, own: false, recalled: false },
    sender: chatPerson(sourceName, user, 'person'),
    text: `@${handle} ${command} ${ticket}`,
    addressee: 'steward',
    pressed: { on, key },
  };
}
