import type { ThreadId } from '../../domain/thread.ts';
import type { AllowEntry } from '../allow-entry.ts';
import { type ChatPlace, chatThreadId } from '../chat/message.ts';

export const sourceName = 'feishu';

export const isFeishuChat = (id: string): boolean => /^oc_\w+$/.test(id);

const threadId = /^feishu:(oc_\w+):(om_\w+)$/;
const link =
  /^https:\/\/applink\.(?:feishu\.cn|larksuite\.com)\/client\/chat\/open\?openChatId=(oc_\w+)#(om_\w+)(?:\/om_\w+)?$/;

export const feishuTriggerId = (message: string): string => `${sourceName}:message:${message}`;

/** Opens the chat. The part after `#` is Steward's own, and tells the thread and the message. */
export function chatUrl(domain: string, { chat, root }: ChatPlace, message = root): string {
  const host = domain.endsWith('.larksuite.com') ? 'applink.larksuite.com' : 'applink.feishu.cn';
  return `https://${host}/client/chat/open?openChatId=${chat}#${root}${message === root ? '' : `/${message}`}`;
}

export const messageAt = (url: string): string | undefined => /[#/](om_\w+)$/.exec(url)?.[1];

export function feishuThreadAt(reference: string): ThreadId | undefined {
  const [, chat, root] = threadId.exec(reference.trim()) ?? link.exec(reference.trim()) ?? [];
  return chat && root ? chatThreadId(sourceName, { chat, root }) : undefined;
}

export function readFeishuEntry(written: string): AllowEntry | undefined {
  const [, person, chat] = /^feishu: *(?:(ou_\w+)|chat: *(oc_\w+))$/i.exec(written) ?? [];
  if (person ?? chat) return { entry: person ? `feishu:${person}` : `feishu:chat:${chat}` };
  // A bare id has the form of a login too, and taken for one it would allow a stranger on the forge.
  if (!/^(feishu|lark):|^@?o[uc]_[\da-f]{32}$/i.test(written)) return undefined;
  return {
    fix: "Give a person as feishu:OPEN_ID (ou_…), or a chat's members as feishu:chat:CHAT_ID (oc_…).",
  };
}
