// Fills a checkout's LFS files and submodules. Control fetches them, so the sandbox needs no credential and no network.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { code, oneLine } from '../../domain/markdown.ts';
import { messageOf } from '../../domain/message-of.ts';
import type { CommandResult } from '../../domain/turn.ts';
import type { ControlApi } from '../control-api.ts';
import type { ConfinedGit } from './confined-git.ts';
import { LFS_OBJECTS } from './lfs-filter.ts';
import { type FetchLfs, fillLfs } from './lfs.ts';
import { type FetchSubmodule, fillSubmodules } from './submodules.ts';

const PATHS_NAMED = 20;

export interface LinkedSource {
  readonly lfs: FetchLfs;
  readonly submodule: FetchSubmodule;
}

export function linkedSource(
  control: Pick<ControlApi, 'fetchLfs' | 'fetchSubmodule'>,
  ticket: string,
): LinkedSource {
  return {
    lfs: (pointers) => control.fetchLfs(ticket, pointers),
    submodule: (chain) => control.fetchSubmodule(ticket, chain),
  };
}

/** What was not filled may be why a command failed. */
export function withCause(result: CommandResult, unfilled: string): CommandResult {
  return result.passed || unfilled === '' ? result : { ...result, output: `${result.output}\n\n${unfilled}` };
}

export const usesLfs = (repo: string): boolean => existsSync(join(repo, LFS_OBJECTS));
export const hasSubmodules = (repo: string): boolean => existsSync(join(repo, '.gitmodules'));

/** Starts nothing in a checkout that has neither. Gives what the worker must be told, or an empty text. */
export async function fillLinkedContent(
  git: ConfinedGit,
  { repo, base }: { readonly repo: string; readonly base?: string | undefined },
  source: LinkedSource,
): Promise<string> {
  const notes = [
    usesLfs(repo) && (await told('These LFS files hold only their pointer', fillLfs(git, source.lfs, base))),
    hasSubmodules(repo) &&
      (await told('These submodules are not filled', fillSubmodules(git, source.submodule, base))),
  ];
  return notes.filter(Boolean).join('\n\n');
}

/** Much work needs neither, so a failure is told and ends nothing. */
async function told(heading: string, filling: Promise<ReadonlyMap<string, string>>): Promise<string> {
  const unfilled = await filling.catch((error: unknown) => new Map([['*', messageOf(error)]]));
  if (unfilled.size === 0) return '';
  const lines = [...unfilled]
    .slice(0, PATHS_NAMED)
    .map(([path, reason]) => `- ${code(oneLine(path, 300))}: ${oneLine(reason, 300)}`);
  const more = unfilled.size > PATHS_NAMED ? [`- and ${unfilled.size - PATHS_NAMED} more`] : [];
  return [`${heading}, since the host could not fetch them:`, ...lines, ...more].join('\n');
}
