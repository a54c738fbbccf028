import { z } from 'zod';
import { forgeNames, labelRepositories } from '../../domain/repository.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import { readOperation } from './operation.ts';

export const listRepositories = readOperation({
  name: 'listRepositories',
  summary: 'The repositories that Steward serves, or once did, by name',
  method: 'GET',
  path: '/repositories',
  scope: 'repositories',
  input: z.strictObject({}),
  output: z.object({
    items: z.array(
      z.object({
        name: z.string(),
        forge: z.enum(forgeNames),
        state: z.enum(['served', 'unread', 'archived', 'gone']),
      }),
    ),
  }),
  async run({ db }) {
    const all = await allRepositories(db);
    const labels = labelRepositories(all);
    return {
      items: all.map(({ key, name, forge, state }) => ({ name: labels.get(key) ?? name, forge, state })),
    };
  },
});
