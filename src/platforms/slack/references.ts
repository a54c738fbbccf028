import type { ThreadId } from '../../domain/thread.ts';
import type { AllowEntry } from '../allow-entry.ts';
import { type ChatPlace, chatThreadId } from '../chat/message.ts';
import type { SourceConventions } from '../source.ts';

export const sourceName = 'slack';

/** As Slack shows an id. In any other case it is a name, which can change hands. */
export const isSlackChannel = (id: string): boolean => /^[CG][A-Z\d_]+$/.test(id);
export const isDirectChannel = (id: string): boolean => id.startsWith('D');

/** A message's `ts` is unique only within its channel. */
export const slackTriggerId = (chat: string, message: string): string =>
  `${sourceName}:message:${chat}:${message}`;

/** A thread's replies are listed by its channel and its root. */
export const threadTs = (place: ChatPlace): string => chatThreadId(sourceName, place);

export const tsToTime = (ts: string): number => Number(ts) * 1000;
export const timeToTs = (time: number): string => (Math.max(0, time) / 1000).toFixed(6);

/** It names no workspace, so it stays the same when that is renamed. */
export function slackUrl({ chat, root }: ChatPlace, message = root): string {
  const inThread = message === root ? '' : `?thread_ts=${root}&cid=${chat}`;
  return `https://slack.com/archives/${chat}/p${message.replace('.', '')}${inThread}`;
}

const threadId = /^slack:(\w+):(\d+\.\d+)$/;
const link = /^https:\/\/(?:[\w-]+\.){0,2}slack\.com\/archives\/(\w+)\/p(\d{1,12})(\d{6})(?:\?(\S*))?$/;

export function messageAt(url: string): (ChatPlace & { readonly id: string }) | undefined {
  const [, chat, seconds, fraction, query] = link.exec(url.trim()) ?? [];
  if (!chat) return undefined;
  const id = `${seconds ?? ''}.${fraction ?? ''}`;
  const [root = id] = /^\d+\.\d+$/.exec(new URLSearchParams(query).get('thread_ts') ?? '') ?? [];
  return { chat, root, id };
}

export function slackThreadAt(reference: string): ThreadId | undefined {
  const place = messageAt(reference);
  return place ? chatThreadId(sourceName, place) : threadId.exec(reference.trim())?.[0];
}

export const slackConventions: SourceConventions = {
  name: sourceName,
  storedUrl(reference) {
    const message = messageAt(reference);
    return message && slackUrl(message, message.id);
  },
  isEarlier(url, other) {
    const [one, two] = [messageAt(url), messageAt(other)];
    return one && two && Number(one.id) < Number(two.id);
  },
};

export function readSlackEntry(written: string): AllowEntry | undefined {
  const [, ofChannel, id = ''] = /^slack: *(channel: *)?(\w+)$/i.exec(written) ?? [];
  if (ofChannel ? isSlackChannel(id) : /^[UW][A-Z\d_]+$/.test(id))
    return { entry: `${sourceName}:${ofChannel ? 'channel:' : ''}${id}` };
  // A bare id has the form of a login too, and taken for one it would allow a stranger on the forge.
  if (!/^slack:/i.test(written) && !/^@?[UWC]0[A-Z\d]{7,9}$/.test(written)) return undefined;
  return {
    fix: "Give a person as slack:MEMBER_ID (U…, from their profile), or a channel's members as slack:channel:CHANNEL_ID (C…).",
  };
}
