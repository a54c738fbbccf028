import { messageOf } from '../../domain/message-of.ts';
import { filesOn } from '../../git/shallow-files.ts';
import type { Forge } from '../../platforms/forge.ts';
import { guarding, isOversized } from '../../policy/globs.ts';
import type { Limits } from '../../policy/policy.ts';
import { type DoctorFinding, inScratch } from './finding.ts';

const name = 'patterns';

/** Only a warning, since a pattern may guard a file that is yet to come. */
export async function* checkPatterns(
  forge: Pick<Forge, 'remote' | 'workflowFiles'>,
  { protectedPaths }: Limits,
): AsyncGenerator<DoctorFinding, void> {
  const patterns = protectedPaths.filter((pattern) => !forge.workflowFiles.includes(pattern));
  if (patterns.length === 0) return;
  try {
    const remote = await forge.remote('fetch');
    const { paths: all } = await inScratch((directory) => filesOn(remote, directory));
    const files = all.filter((file) => !isOversized(file));
    const unmatched = patterns.filter((pattern) => !files.some(guarding(pattern.replace(/^!/, ''))));
    if (unmatched.length === 0) yield { name, state: 'ok', message: 'Each protected path matches a file.' };
    for (const pattern of unmatched) {
      const message =
        `${JSON.stringify(pattern)} in policy.limits.protectedPaths matches no file on ${remote.defaultBranch}. ` +
        'Correct it, unless it is for files yet to come.';
      yield { name, state: 'warning', message };
    }
  } catch (error) {
    const message = `The protected paths could not be held against the repository's files. ${messageOf(error)}`;
    yield { name, state: 'warning', message };
  }
}
