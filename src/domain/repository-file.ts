/** The file in which a repository's maintainers set their own build and conventions. */
export const repositoryFileName = '.steward.yaml';

/** Nothing is worked on or delivered past this, so a slip in the file cannot drop a check or a limit. */
export class FaultyRepositoryFile extends Error {
  override readonly name = 'FaultyRepositoryFile';
}
