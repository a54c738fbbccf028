import type { Message } from './world.ts';

const isApp = ({ sender }: Message) => sender.startsWith('cli_');

function common(message: Message) {
  return {
    message_id: message.id,
    chat_id: message.chat.id,
    root_id: message.root?.id,
    parent_id: message.parent?.id,
    thread_id: message.topic,
    create_time: String(message.at),
    update_time: String(message.editedAt ?? message.at),
  };
}

/** A message as the REST API gives it. */
export function historyJson(message: Message) {
  const [id_type, sender_type] = isApp(message) ? ['app_id', 'app'] : ['open_id', 'user'];
  return {
    ...common(message),
    msg_type: message.type,
    deleted: message.recalled,
    updated: message.editedAt !== undefined,
    sender: { id: message.sender, id_type, sender_type },
    body: { content: message.recalled ? 'This message was recalled' : message.content },
    mentions: message.recalled ? undefined : message.mentions?.map((one) => ({ ...one, id_type: 'open_id' })),
  };
}

/** The same message as `im.message.receive_v1` gives it. */
export function eventJson(message: Message) {
  return {
    sender: { sender_id: { open_id: message.sender }, sender_type: isApp(message) ? 'bot' : 'user' },
    message: {
      ...common(message),
      chat_type: message.chat.direct ? 'p2p' : 'group',
      message_type: message.type,
      content: message.content,
      mentions: message.mentions?.map(({ key, id, name }) => ({ key, id: { open_id: id }, name })),
    },
  };
}
