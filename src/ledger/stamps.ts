import { createHash } from 'node:crypto';
import type { Reply, ReplyKind } from '../domain/receipt.ts';
import { forgeOf, idPrefixOf, repositoryOf } from '../domain/repository.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { Db } from './database.ts';
import { readInstallation, readFact } from './facts.ts';

// A reply's stamp lets any Steward that reads it back, with whatever ledger, tell who posted it and what it answered.

/** One running Steward. Times are epoch milliseconds. */
export interface StewardIdentity {
  readonly installation: string;
  /** When its ledger was made or restored. */
  readonly since: number;
  readonly startedAt: number;
}

interface Stamp extends StewardIdentity {
  readonly kind: ReplyKind;
  readonly ticket?: string;
  /** The tags of the triggers that it answers, each followed by `_`. */
  readonly answers: string;
}

/** As many as fit beside the longest reply. */
export const mostAnswers = 200;

const kinds: readonly ReplyKind[] = [
  'acknowledgement',
  'answer',
  'review',
  'question',
  'approval',
  'result',
  'blocked',
  'failed',
  'stopped',
];

/**
 * How a post on a thread names a trigger. Within a repository it leaves the key out, since another Steward's ledger
 * may have another key for that repository.
 */
export function triggerTag(trigger: string, postedOn?: ThreadId): string {
  const key = repositoryOf(trigger);
  const isLocal = key !== undefined && key === repositoryOf(postedOn ?? '');
  const id = isLocal ? `${forgeOf(key) ?? ''}:${trigger.slice(idPrefixOf(key).length)}` : trigger;
  return `${digest(id).slice(0, 8)}_`;
}

export async function readIdentity(db: Db, startedAt: number): Promise<StewardIdentity> {
  return { installation: await readInstallation(db), since: Number(await readFact(db, 'since')), startedAt };
}

export function writeStamp(
  { installation, since, startedAt }: StewardIdentity,
  { kind, to, isSummary, answers = [] }: Reply,
  ticket: string | null,
): string {
  const number = ticket?.slice('T-'.length) ?? '';
  const tags = answers
    .slice(0, mostAnswers)
    .map((trigger) => triggerTag(trigger, to.thread))
    .join('');
  return [
    installation,
    since.toString(36),
    startedAt.toString(36),
    isSummary ? 'result' : kind,
    number,
    tags,
  ].join('_');
}

/** Nothing if someone has garbled it. */
export function readStamp(written: string | undefined): Stamp | undefined {
  const fields = /^([\da-f]+)_([\da-z]+)_([\da-z]+)_([a-z]+)_(\d{0,9})_(\w*)$/.exec(written ?? '');
  const [, installation = '', since = '', startedAt = '', name, number, answers = ''] = fields ?? [];
  const kind = kinds.find((each) => each === name);
  const times = { since: parseInt(since, 36), startedAt: parseInt(startedAt, 36) };
  return kind && { installation, ...times, kind, ticket: number ? `T-${number}` : undefined, answers };
}

export function digest(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

/** The key that travels with a write. Ticket ids repeat across state directories, so the ledger's name is in it. */
export async function outgoingKey(db: Db, cause: string): Promise<string> {
  return digest(await readInstallation(db), cause);
}
