import {
  type OperatorSettings,
  overruled,
  parseRepositoryFile,
  withRepositoryFile,
} from '../../config/repository-file.ts';
import { messageOf } from '../../domain/message-of.ts';
import { FaultyRepositoryFile, repositoryFileName } from '../../domain/repository-file.ts';
import { filesOn } from '../../git/shallow-files.ts';
import type { Forge } from '../../platforms/forge.ts';
import type { Source } from '../../platforms/source.ts';
import { type DoctorFinding, inScratch, ok } from './finding.ts';

const name = 'file';

/** Gives the settings with the repository's own file laid over them, or nothing if tickets would be blocked. */
export async function* checkRepositoryFile(
  forge: Pick<Forge & Source, 'remote' | 'isEmpty' | 'requestLabel'>,
  operator: OperatorSettings,
): AsyncGenerator<DoctorFinding, OperatorSettings | undefined> {
  try {
    if (await forge.isEmpty()) return operator;
    const remote = await forge.remote('fetch');
    const stored = await inScratch(async (directory) => (await filesOn(remote, directory)).repositoryFile());
    if (!stored) return operator;
    const file = parseRepositoryFile(stored, forge.requestLabel);
    yield ok(name, `${repositoryFileName} is valid at ${stored.commit.slice(0, 7)}.`);
    const ignored = overruled(operator, file);
    if (ignored.length > 0) {
      const message = `In ${repositoryFileName}, ${ignored.join(', ')} cannot take effect: the settings have their own value, or a tighter one.`;
      yield { name, state: 'warning', message };
    }
    return withRepositoryFile(operator, file);
  } catch (error) {
    if (error instanceof FaultyRepositoryFile) {
      yield { name, state: 'failed', message: error.message };
      return undefined;
    }
    yield {
      name,
      state: 'warning',
      message: `${repositoryFileName} could not be looked for. ${messageOf(error)}`,
    };
    return operator;
  }
}
