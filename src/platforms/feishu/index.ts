import { z } from 'zod';
import { gather } from '../chat/adapter.ts';
import { ChatConnection } from '../chat/connection.ts';
import { ChatMembers } from '../chat/members.ts';
import { isRecalled } from '../chat/message.ts';
import { pollChats } from '../chat/poll.ts';
import { handle } from '../chat/text.ts';
import type { Source } from '../source.ts';
import { Api, type FeishuOptions } from './api.ts';
import { openAttachment } from './attachments.ts';
import { feishuAdapter, readDiscussion } from './history.ts';
import { longConnection } from './long-connection.ts';
import { feishuThreadAt, sourceName } from './references.ts';
import { edit, find, react, removeCopies, send, showStatus } from './replies.ts';

export type { FeishuOptions };

/** Makes no request, so that nothing which is wrong with Feishu can keep the other sources from starting. */
export function feishuSource(options: FeishuOptions): Source {
  const api = new Api(options);
  const adapter = feishuAdapter(api);
  const members = new ChatMembers({
    source: sourceName,
    prefix: `${sourceName}:chat:`,
    pollInterval: options.pollInterval,
    membersOf: (chat) => readChatMembers(api, chat),
  });
  return {
    name: sourceName,
    handles: [handle],
    pollInterval: options.pollInterval,
    settleTime: options.settleTime,
    poll: (request) => pollChats(adapter, request),
    listen: async (receiver) =>
      new ChatConnection(
        longConnection(api, () => members.forget()),
        receiver,
      ),
    allows: (person, allow) => members.lists(person, allow),
    threadAt: feishuThreadAt,
    read: (thread) => readDiscussion(api, thread),
    openAttachment: (thread, address, signal) => openAttachment(api, thread, address, signal),
    isWithdrawn: (message) => isRecalled(adapter.history(), message),
    react: (message) => react(api, message),
    send: (reply, permit) => send(api, reply, permit),
    find: (reply) => find(api, reply),
    edit: (url, reply) => edit(api, url, reply),
    showStatus: (status) => showStatus(api, status),
    mostEdits: 20,
    removeCopies: (reply) => removeCopies(api, reply),
  };
}

const member = z.object({ member_id: z.string() });

async function readChatMembers(api: Api, chat: string): Promise<string[]> {
  const query = { member_id_type: 'open_id', page_size: 100 };
  const call = { doing: `list the members of ${chat}`, path: `im/v1/chats/${chat}/members`, query };
  return (await gather(api.list(call))).flatMap((one) => member.safeParse(one).data?.member_id ?? []);
}
