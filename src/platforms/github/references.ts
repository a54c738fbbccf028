import { RepositoryIds } from '../shared/ids.ts';
import { ForgeReferences } from '../shared/references.ts';

/** The ids of the repository that has the forge's name for its key. */
export const githubIds = new RepositoryIds('github');

export function githubForgeReferences(ids: RepositoryIds): ForgeReferences {
  return new ForgeReferences(ids, {
    signs: '#',
    pulls: 'pull',
    inlineFragment: 'discussion_r',
    mayHavePrefix: false,
  });
}

export const githubReferences = githubForgeReferences(githubIds);
