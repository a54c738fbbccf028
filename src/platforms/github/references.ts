import { RepositoryIds } from '../shared/ids.ts';
import { ForgeReferences } from '../shared/references.ts';

export const githubIds = new RepositoryIds('github', 'github:');

export const githubReferences = new ForgeReferences(githubIds, {
  signs: '#',
  pulls: 'pull',
  inlineFragment: 'discussion_r',
  mayHavePrefix: false,
});
