// The hidden comment by which Steward knows its own posts.
import { type Person, samePerson } from '../../domain/person.ts';
import type { Outgoing, OwnPost } from '../source.ts';
import type { AuthoredText } from './authored-text.ts';
import { toIso } from './items.ts';

const marker = /^<!-- steward:([a-z\d]+)(?:_(\w+))? -->\s*/i;

/** It comes first, where no text can stand before it or swallow it. */
export function withMarker({ key, stamp }: Pick<Outgoing, 'key' | 'stamp'>, body: string): string {
  return `<!-- steward:${key}${stamp ? `_${stamp}` : ''} -->\n\n${body}`;
}

export function readMarker(body: string): { key: string; stamp?: string; text: string } | undefined {
  const [whole = '', key, stamp] = marker.exec(body) ?? [];
  return key === undefined ? undefined : { key, stamp, text: body.slice(whole.length) };
}

/** Anyone can copy a marker, so the author counts too. */
export function isOwnWithKey(
  account: Person,
  key: string,
): (post: { user: Person; body: string }) => boolean {
  return ({ user, body }) => samePerson(user, account) && readMarker(body)?.key === key;
}

export function toOwnPost({ content: { thread, url, text }, created }: AuthoredText): OwnPost | undefined {
  const marked = readMarker(text);
  return marked && { ...marked, thread, url, at: toIso(created) };
}
