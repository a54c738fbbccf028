// The hidden comment by which Steward knows its own posts.
import { createHash } from 'node:crypto';
import { type Person, samePerson } from '../../domain/person.ts';
import type { Outgoing, OwnPost } from '../source.ts';
import type { AuthoredText } from './authored-text.ts';
import { toIso } from './items.ts';

const marker = /^<!-- steward:([a-z\d]+)(?:_(\w+))? -->\s*/i;

/** It comes first, where no text can stand before it or swallow it. */
export function withMarker({ key, stamp }: Pick<Outgoing, 'key' | 'stamp'>, body: string): string {
  return `<!-- steward:${key}${stamp ? `_${stamp}` : ''} -->\n\n${body}`;
}

/** `text` leaves out a status, which is no part of what was said. */
export function readMarker(body: string): { key: string; stamp?: string; text: string } | undefined {
  const [whole = '', key, stamp] = marker.exec(body) ?? [];
  if (key === undefined) return undefined;
  return { key, stamp, text: (readStatusMarker(body, key)?.before ?? body).slice(whole.length) };
}

const checksum = (before: string, tally: string, after: string): string =>
  createHash('sha256').update([before, tally, after].join('\0')).digest('hex').slice(0, 12);

/** A second marker parts a reply's words from its status. Its checksum shows any other hand's edit, to any ledger. */
export function withStatus(before: string, key: string, tally: string, status: string): string {
  const after = `\n\n---\n\n${status}`;
  return `${before}\n\n<!-- status:${key} ${tally} ${checksum(before, tally, after)} -->${after}`;
}

export function readStatusMarker(
  body: string,
  key: string,
): { before: string; tally: string; isIntact: boolean } | undefined {
  const start = body.lastIndexOf(`\n<!-- status:${key} `);
  if (start < 0) return undefined;
  const before = body.slice(0, start).trimEnd();
  const [, tally = '', sum, after = ''] = /^\n\S+ \S+ (\w+) (\w+) -->([^]*)/.exec(body.slice(start)) ?? [];
  return { before, tally, isIntact: sum === checksum(before, tally, after) };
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
