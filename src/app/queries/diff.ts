import { existsSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { mirrorPath } from '../../config/state-paths.ts';
import type { FileDiff, TicketDiff } from '../../domain/diff.ts';
import { oneLine } from '../../domain/markdown.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { markedGenerated } from '../../git/attributes.ts';
import {
  type ChangedFile,
  changedFiles,
  kindOfChange,
  largestCompared,
  readPatches,
  readFileSizes,
} from '../../git/changed-files.ts';
import { Git } from '../../git/git.ts';
import { type TicketRange, ticketRange } from '../../git/ticket-range.ts';
import type { Db } from '../../ledger/database.ts';
import { eventsOfKinds } from '../../ledger/events.ts';
import { policyFor } from '../../ledger/policies.ts';
import { readTicketRow } from '../../ledger/ticket-lists.ts';
import { generatedTest } from '../../policy/size.ts';
import { ticketNamed } from './find-by-name.ts';
import { Refusal } from './refusal.ts';

export interface DiffRequest {
  /** How many files to pass over. */
  readonly from?: number | undefined;
  /** Only this file, even if it is generated or long. */
  readonly path?: string | undefined;
}

/** `read` is the bytes that git compares, and `characters` those of the patches. */
const mostOnPage = { files: 100, lines: 5000, read: 8 * largestCompared, characters: 500_000 };
const mostOfFile = { lines: 2000, characters: 100_000 };
const mostLinesOnRequest = 20_000;

type Comparison = Omit<TicketDiff, 'ticket' | 'commit'>;

/** An open page asks every few seconds, and a commit's change stays what it is. */
const known = new LRUCache<string, Promise<Comparison>>({ max: 30, ttl: 10 * 60_000 });

/** All that a commit changes, of which each page shows a part. */
interface FileListing {
  readonly range: TicketRange;
  readonly all: readonly ChangedFile[];
  /** Those that the base's attributes call generated. */
  readonly marked: ReadonlySet<string>;
}

const listings = new LRUCache<string, Promise<FileListing | undefined>>({
  max: 4,
  ttl: 60_000,
  ttlAutopurge: true,
});

/** A failure is not kept. */
function remembered<Value>(
  cache: LRUCache<string, Promise<Value>>,
  parts: readonly unknown[],
  make: () => Promise<Value>,
): Promise<Value> {
  const key = JSON.stringify(parts);
  const kept = cache.get(key);
  if (kept) return kept;
  const making = make();
  cache.set(key, making);
  making.catch(() => cache.delete(key));
  return making;
}

const nothing = (unavailable: string): Comparison => ({
  ...{ unavailable, includesOthers: false, files: [], next: null },
  total: { files: 0, added: 0, removed: 0 },
});
const gone = nothing("Steward's mirror no longer has these commits. The pull request shows them.");

/** A page of the files that a ticket's commits change. It reads the mirror as it is, and asks no forge. */
export async function ticketDiff(
  db: Db,
  stateDir: string,
  name: string,
  request: DiffRequest = {},
): Promise<TicketDiff> {
  const ticket = await ticketNamed(db, name);
  const commit = await inspectedCommit(db, ticket.id);
  if (!commit) return { ticket: ticket.id, commit, ...nothing('No commit of it has passed inspection.') };
  const dir = mirrorPath(stateDir, ticket.repository);
  const page = await remembered(known, [dir, commit, ticket.line, request.from ?? 0, request.path], () =>
    compare(db, new Git(dir), ticket, commit, request),
  );
  return { ticket: ticket.id, commit, ...page };
}

/** A commit that inspection has refused may hold a secret, so it is never shown. */
async function inspectedCommit(db: Db, ticket: string): Promise<string | null> {
  let [reported, passed]: (string | null)[] = [];
  for (const { body } of await eventsOfKinds(db, ticket, ['reported', 'inspected', 'published'])) {
    if (body.kind === 'reported' && body.report.state === 'ready') reported = body.report.commit;
    if (body.kind === 'inspected' && body.verdict.kind === 'clear') passed = reported;
    if (body.kind === 'published' && body.landing.kind === 'pushed') passed = body.landing.commit ?? passed;
  }
  return passed ?? null;
}

async function compare(
  db: Db,
  git: Git,
  ticket: Ticket,
  commit: string,
  request: DiffRequest,
): Promise<Comparison> {
  const listing =
    existsSync(git.dir) &&
    (await remembered(listings, [git.dir, commit, ticket.line], () => listFiles(db, git, ticket, commit)));
  if (!listing) return gone;
  const { range, all, marked } = listing;
  const sum = (kind: 'added' | 'removed'): number =>
    all.reduce((total, { lines }) => total + (lines?.[kind] ?? 0), 0);
  const total = { files: all.length, added: sum('added'), removed: sum('removed') };
  const whole = { unavailable: null, includesOthers: range.includesOthers, total };

  const { from = 0, path } = request;
  if (path !== undefined) {
    const file = all.find((each) => each.path === path);
    if (!file)
      throw new Refusal('unknown', `${ticket.id} changes no file ${JSON.stringify(oneLine(path, 200))}.`);
    return { ...whole, files: [await oneFile(git, range, commit, file)], next: null };
  }
  const candidates = all.slice(from, from + mostOnPage.files);
  const isGenerated = generatedTest((await policyFor(db, ticket.repository)).policy.limits, marked);
  const files = await pageOfFiles(git, range, commit, candidates, isGenerated);
  return { ...whole, files, next: from + files.length < all.length ? from + files.length : null };
}

async function listFiles(db: Db, git: Git, ticket: Ticket, commit: string): Promise<FileListing | undefined> {
  const { opened_at } = await readTicketRow(db, ticket.id);
  const range = await ticketRange(git, ticket.line, commit, opened_at);
  if (!range) return undefined;
  const all = await changedFiles(git, range.from, commit);
  const paths = all.map(({ path }) => path);
  return { range, all, marked: await markedGenerated(git, range.base, paths) };
}

const changedLineCount = ({ lines }: ChangedFile): number => (lines ? lines.added + lines.removed : 0);

async function oneFile(
  git: Git,
  { from }: TicketRange,
  commit: string,
  file: ChangedFile,
): Promise<FileDiff> {
  const [size = 0] = await readFileSizes(git, [file]);
  const omitted = incomparable(file, size) ?? (changedLineCount(file) > mostLinesOnRequest ? 'huge' : null);
  const patchOf = await readPatches(git, from, commit, omitted ? [] : [file]);
  return fileDiff(file, omitted, patchOf(file) ?? '');
}

/** As many of the candidates as fit a page, and at least one. */
async function pageOfFiles(
  git: Git,
  { from }: TicketRange,
  commit: string,
  candidates: readonly ChangedFile[],
  isGenerated: (path: string) => boolean,
): Promise<FileDiff[]> {
  const sizes = await readFileSizes(git, candidates);
  const planned = candidates.map((file, index) => {
    const size = sizes[index] ?? 0;
    const omitted = incomparable(file, size) ?? (isGenerated(file.path) ? 'generated' : tooLong(file));
    return { file, omitted, lines: omitted ? 0 : changedLineCount(file), read: omitted ? 0 : size };
  });
  const fitting = within(
    within(planned, mostOnPage.lines, ({ lines }) => lines),
    mostOnPage.read,
    ({ read }) => read,
  );
  const patchOf = await readPatches(
    git,
    from,
    commit,
    fitting.flatMap(({ file, lines }) => (lines > 0 ? [file] : [])),
  );
  const diffs = fitting.map(({ file, omitted, lines }) => {
    const patch = lines > 0 ? patchOf(file) : '';
    // Among fewer files git may pair a rename otherwise. Asked for alone, the file has its patch.
    if (patch === undefined || patch.length > mostOfFile.characters) return fileDiff(file, 'long', '');
    return fileDiff(file, omitted, patch);
  });
  return within(diffs, mostOnPage.characters, ({ patch }) => patch?.length ?? 0);
}

/** The first few, whose costs together stay within a limit. */
function within<Item>(items: readonly Item[], limit: number, costOf: (item: Item) => number): Item[] {
  let spent = 0;
  return items.filter((item, index) => (spent += costOf(item)) <= limit || index === 0);
}

function incomparable({ lines }: ChangedFile, size: number): FileDiff['omitted'] {
  if (size > largestCompared) return 'huge';
  return lines ? null : 'binary';
}

const tooLong = (file: ChangedFile): FileDiff['omitted'] =>
  changedLineCount(file) > mostOfFile.lines ? 'long' : null;

function fileDiff(file: ChangedFile, omitted: FileDiff['omitted'], patch: string): FileDiff {
  const { path, oldPath, oldMode, mode, lines } = file;
  const change = kindOfChange(file);
  const hasNewMode = oldMode !== mode && change !== 'added' && change !== 'deleted';
  return {
    ...{ path, oldPath, change, modeChange: hasNewMode ? `${oldMode} → ${mode}` : null },
    ...{
      added: lines?.added ?? null,
      removed: lines?.removed ?? null,
      patch: omitted ? null : patch,
      omitted,
    },
  };
}
