import { createHash } from 'node:crypto';
import { samePerson } from '../../domain/person.ts';
import type { BodyVersion } from '../../domain/thread.ts';
import type { Issue, IssueEvent } from '../shared/items.ts';

/** What one person does within this many seconds is one act, such as a comment and then a label. */
const oneAct = 60;

/**
 * Gitea neither dates nor signs the edits of a thread's body. So Steward keeps a digest of it, and when that is new,
 * works out from the thread's one stamp how late an edit can have been.
 */
export function currentBodyVersion(
  item: Issue,
  events: readonly IssueEvent[],
  known: BodyVersion | undefined,
): BodyVersion {
  const digest = createHash('sha256').update(item.body).digest('base64url');
  if (known?.digest === digest) return known;
  const edit = latestEdit(item, events);
  if (known) return { digest, edit: { at: edit?.at ?? item.updated_at, isCertain: true } };
  return edit ? { digest, edit } : { digest };
}

function latestEdit(
  { created_at: opened, updated_at: updated }: Issue,
  events: readonly IssueEvent[],
): BodyVersion['edit'] {
  // The stamp is written just after what moves it, and so sometimes in the next second.
  if (updated <= opened + 1) return undefined;
  const last = events.at(-1);
  if (!last || updated > last.created_at + 1) return { at: updated, isCertain: true };

  // The last act explains the stamp, and hides any edit before it.
  const before = events.findLastIndex(
    ({ actor, created_at }) => !samePerson(actor, last.actor) || created_at < last.created_at - oneAct,
  );
  const at = Math.max((events[before + 1] ?? last).created_at - 1, events[before]?.created_at ?? 0);
  return at < opened ? undefined : { at, isCertain: false };
}
