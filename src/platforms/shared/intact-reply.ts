import { type Person, samePerson } from '../../domain/person.ts';
import type { Outgoing } from '../source.ts';
import type { ForgeConnection, ThreadVisitor } from './connection.ts';
import { wellFormed } from './forge-error.ts';
import { isPull } from './items.ts';
import { readMarker, readStatusMarker } from './marker.ts';
import { normal } from './status-comment.ts';
import { onThread } from './threads.ts';

interface Posted {
  readonly user: Person;
  readonly body: string;
  readonly html_url: string;
}

/** For a reply that has no status. One that was read back after a restore has another key, and is defused already. */
export function isIntact(
  { client, reader, account }: ForgeConnection,
  safeBody: (text: string) => string,
  url: string,
  reply: Outgoing,
): Promise<boolean> {
  const visitor: ThreadVisitor = { reading: {}, parse: wellFormed, knownThread: async () => undefined };
  const sent = [safeBody(reply.text), reply.text].map(normal);
  const isIt = ({ user, body, html_url }: Posted): boolean =>
    samePerson(user, account) && (html_url === url || readMarker(body)?.key === reply.key);
  function saysWhatWasSent(post: Posted): boolean {
    const body = normal(post.body);
    const marked = readMarker(body);
    return marked !== undefined && !readStatusMarker(body, marked.key) && sent.includes(marked.text);
  }

  return onThread(client, reply.to.thread, async (number) => {
    let found: Posted[] = (await reader.comments(visitor, number)).filter(isIt);
    if (found.length === 0) {
      const item = await reader.item(visitor, number);
      if (isPull(item)) found = (await reader.reviews(visitor, item)).inlines.filter(isIt);
    }
    return found.length > 0 && found.every(saysWhatWasSent);
  });
}
