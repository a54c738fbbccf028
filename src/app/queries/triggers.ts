import { headline } from '../../domain/headline.ts';
import type { Standing } from '../../domain/person.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Trigger } from '../../domain/trigger.ts';
import type { Db } from '../../ledger/database.ts';
import type { Disposition } from '../../ledger/schema.ts';
import { type TriggerRow, triggersBefore } from '../../ledger/triggers.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { type RepositoryFilter, type RepositoryLabels, repositoryLabels } from './repositories.ts';

export interface TriggerView {
  readonly id: string;
  readonly url: string;
  readonly thread: ThreadId;
  /** Null while a chat's thread has none. */
  readonly repository: string | null;
  readonly kind: Trigger['kind'];
  readonly at: string;
  /** What it says, on one short line. */
  readonly headline: string;
  readonly sender: string | null;
  readonly standing: Standing | null;
  /** `waiting` until it has been treated, and again once it is returned or sent to be judged again. */
  readonly disposition: Disposition | 'waiting';
  readonly reason: string | null;
  readonly policyVersion: string | null;
  /** It was filtered long ago, and its text is gone. */
  readonly expired: boolean;
}

export async function queryTriggers(
  db: Db,
  page: PageRequest,
  repositories?: RepositoryFilter,
): Promise<Page<TriggerView>> {
  const label = await repositoryLabels(db);
  return paged(
    page,
    (before, limit) => triggersBefore(db, before, limit, repositories),
    (row) => triggerView(row, label),
  );
}

export function triggerView(
  { body, state, standing, disposition, reason, policy_version, is_expired, repository }: TriggerRow,
  label: RepositoryLabels,
): TriggerView {
  const { id, url, thread, kind, at } = body;
  return {
    id,
    url,
    thread,
    repository: repository && label(repository),
    kind,
    at,
    headline:
      is_expired && body.kind === 'message' ? `A message from ${body.sender.login}` : triggerHeadline(body),
    sender: body.kind === 'message' ? body.sender.login : null,
    standing,
    disposition: (state === 'treated' && disposition) || 'waiting',
    reason,
    policyVersion: policy_version,
    expired: is_expired === 1,
  };
}

export function triggerHeadline(trigger: Trigger): string {
  return headline({
    kind: 'heard',
    trigger,
    standing: 'nobody',
    fromAuthor: false,
    anyoneWakes: false,
    route: 'context',
  });
}
