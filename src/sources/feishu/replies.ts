import { z } from 'zod';
import type { Message } from '../../domain/trigger.ts';
import type { Outgoing, Permit } from '../../intake/source.ts';
import type { Api } from './api.ts';
import { readRoot } from './discussion.ts';
import { codes, hasCode } from './feishu-error.ts';
import { History } from './history.ts';
import { hasKey, textOf, uuidOf } from './outgoing-text.ts';
import { messageIdOf, placeOf, urlOf } from './references.ts';

const created = z.object({ data: z.object({ message_id: z.string() }) });
const eyes = 'GLANCE';
/** What the reactions endpoint calls a recalled message. */
const nothingToReactTo = [...codes.recalled, 231003];

export async function send(api: Api, reply: Outgoing, permit: Permit): Promise<string> {
  const place = placeOf(reply.to.thread);
  const body = {
    msg_type: 'text',
    content: JSON.stringify({ text: textOf(reply) }),
    uuid: uuidOf(reply.key),
  };
  const call = { doing: `reply in the chat ${place.chat}`, path: `im/v1/messages/${place.root}/reply` };
  // One send has one permit, also when it takes a second request.
  let permitted: Promise<AbortSignal> | undefined;
  const post = (inTopic: boolean): Promise<z.output<typeof created>> =>
    api.write(
      created,
      { ...call, body: { ...body, reply_in_thread: inTopic } },
      () => (permitted ??= permit()),
    );

  const { data } = await post(true).catch((error: unknown) => {
    if (!hasCode(error, codes.noTopics)) throw error;
    return post(false);
  });
  return urlOf(api.options.domain, place, data.message_id);
}

/** A root that has a topic takes every reply into it. Without one, a reply can only be in the chat. */
export async function find(api: Api, reply: Outgoing): Promise<string | undefined> {
  const place = placeOf(reply.to.thread);
  const history = new History(api);
  const root = await readRoot(history, place);
  for await (const message of root.topic ? history.topic(root.topic) : history.chat(place.chat, root.at)) {
    if (message.own && hasKey(message.text, reply.key)) return urlOf(api.options.domain, place, message.id);
  }
  return undefined;
}

export async function react(api: Api, message: Message): Promise<void> {
  const id = messageIdOf(message.id);
  const body = { reaction_type: { emoji_type: eyes } };
  await api
    .write(z.unknown(), { doing: `react to ${id}`, path: `im/v1/messages/${id}/reactions`, body })
    .catch((error: unknown) => {
      if (!hasCode(error, nothingToReactTo)) throw error;
    });
}
