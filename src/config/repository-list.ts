import { forgeOf } from '../domain/repository.ts';
import { readRepository } from './repository.ts';
import { parsed, set } from './values.ts';

/** Names and patterns, as `isListed` takes them. */
export const repositoryList = set(
  parsed('a repository as OWNER/NAME, or a pattern such as "OWNER/*"', (written) => {
    const address = readRepository(written);
    return address && [forgeOf(written.toLowerCase()) ?? [], address.name].flat().join(':');
  }),
  'Give a list of repositories, or [] for none.',
);
