import { ChatConnection } from '../chat/connection.ts';
import { isRecalled } from '../chat/message.ts';
import { pollChats } from '../chat/poll.ts';
import { handle } from '../chat/text.ts';
import type { Source } from '../source.ts';
import { SlackAccess } from './access.ts';
import { SlackApi, type SlackOptions } from './api.ts';
import { openAttachment, readDiscussion } from './discussion.ts';
import { slackAdapter } from './history.ts';
import { slackThreadAt, sourceName } from './references.ts';
import { edit, find, react, removeCopies, send, showStatus } from './replies.ts';
import { socketMode } from './socket.ts';

export type { SlackOptions };

/** Makes no request, so that nothing which is wrong with Slack can keep the other sources from starting. */
export function slackSource(options: SlackOptions): Source {
  const api = new SlackApi(options);
  const adapter = slackAdapter(api);
  const access = new SlackAccess(api);
  const dialler = socketMode(api, () => access.members.forget());
  return {
    name: sourceName,
    handles: [handle],
    pollInterval: options.pollInterval,
    settleTime: options.settleTime,
    poll: (request) => pollChats(adapter, request),
    listen: async (receiver) => new ChatConnection(dialler, receiver),
    allows: (person, allow) => access.allows(person, allow),
    threadAt: slackThreadAt,
    read: (thread, known) => readDiscussion(api, thread, known),
    openAttachment: (thread, address, signal) => openAttachment(api, thread, address, signal),
    isWithdrawn: async (message) => !message.button && isRecalled(adapter.history(), message),
    react: (message) => react(api, message),
    send: (reply, permit) => send(api, reply, permit),
    find: (reply) => find(api, reply),
    edit: (url, reply) => edit(api, url, reply),
    showStatus: (status) => showStatus(api, status),
    removeCopies: (reply) => removeCopies(api, reply),
  };
}
