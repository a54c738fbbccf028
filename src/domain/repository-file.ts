/** The file in which a repository's maintainers set their own build and conventions. */
export const repositoryFileName = '.steward.yaml';
/** It stops all work: ignored without a word, its check and limits would seem to hold. */
export const misnamedRepositoryFile = '.steward.yml';

/** Nothing is worked on or delivered past this, so a slip in the file cannot drop a check or a limit. */
export class FaultyRepositoryFile extends Error {
  override readonly name = 'FaultyRepositoryFile';
}
