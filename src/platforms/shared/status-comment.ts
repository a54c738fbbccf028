import type { StatusEdit, StatusEditResult } from '../status-edit.ts';
import type { RepositoryClient } from './connection.ts';
import { nothingOn } from './forge-error.ts';
import { readMarker, readStatusMarker, withStatus } from './marker.ts';

/** One of Steward's comments as it stands. */
export interface StandingComment {
  /** Where the API edits it. */
  readonly path: string;
  readonly body: string;
}

/** Forges trim a body, and their editors change its line ends. */
export const normal = (text: string): string => text.replace(/\r\n?/g, '\n').trim();

/** It reads before it writes, so that the marker and the words stay as they were posted, and no person's edit is lost. */
export async function editStatus(
  client: RepositoryClient,
  safeBody: (text: string) => string,
  read: () => Promise<StandingComment | undefined>,
  edit: StatusEdit,
): Promise<StatusEditResult> {
  const { reply, isRecovered, isUrgent } = edit;
  client.spareWrites.check(isUrgent);
  const standing = await read().catch(nothingOn(404, 410));
  if (!standing) return 'missing';
  const body = normal(standing.body);
  const marked = readMarker(body);
  if (marked?.key !== reply.key) return 'edited';
  const earlier = readStatusMarker(body, reply.key);
  const isIntact = earlier ? earlier.isIntact : isRecovered || marked.text === normal(safeBody(reply.text));
  if (!isIntact) return 'edited';

  client.spareWrites.spend(isUrgent);
  const { text, tally, signal } = await edit.permit(earlier?.tally);
  const next = withStatus(earlier?.before ?? body, reply.key, tally, normal(safeBody(text)));
  await client.writeAside({ method: 'PATCH', path: standing.path, body: { body: next }, signal });
  return 'shown';
}
