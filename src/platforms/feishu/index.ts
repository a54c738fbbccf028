import type { Source } from '../source.ts';
import { FeishuAccess } from './access.ts';
import { Api, type FeishuOptions } from './api.ts';
import { openAttachment } from './attachments.ts';
import { isRecalled, readDiscussion } from './history.ts';
import { handle } from './incoming-text.ts';
import { LongConnection } from './long-connection.ts';
import { poll } from './polling/poll.ts';
import { feishuThreadAt, sourceName } from './references.ts';
import { edit, find, react, removeCopies, send, showStatus } from './replies.ts';

export type { FeishuOptions };

/** Makes no request, so that nothing which is wrong with Feishu can keep the other sources from starting. */
export function feishuSource(options: FeishuOptions): Source {
  const api = new Api(options);
  const access = new FeishuAccess(api);
  return {
    name: sourceName,
    handles: [handle],
    pollInterval: options.pollInterval,
    settleTime: options.settleTime,
    poll: (request) => poll(api, request),
    listen: async (receiver) => {
      const connection = new LongConnection(api, receiver, () => access.forgetMembers());
      connection.open();
      return connection;
    },
    allows: (person, allow) => access.allows(person, allow),
    threadAt: feishuThreadAt,
    read: (thread) => readDiscussion(api, thread),
    openAttachment: (thread, address, signal) => openAttachment(api, thread, address, signal),
    isWithdrawn: (message) => isRecalled(api, message),
    react: (message) => react(api, message),
    send: (reply, permit) => send(api, reply, permit),
    find: (reply) => find(api, reply),
    edit: (url, reply) => edit(api, url, reply),
    showStatus: (status) => showStatus(api, status),
    mostEdits: 20,
    removeCopies: (reply) => removeCopies(api, reply),
  };
}
