import type { Page } from '../app/queries/paging.ts';
import {
  hasSeveralRepositories,
  type RepositoryFilter,
  repositoryFilter,
} from '../app/queries/repositories.ts';
import type { Db } from '../ledger/database.ts';
import type { Flags } from './commands/options.ts';
import { type Columns, printList } from './layout.ts';
import { withLedger } from './open-ledger.ts';

/** Prints a list under `--repository`. Where there are several repositories, they are its second column. */
export function printFiltered<Item extends { readonly repository: string | null }>(
  flags: Flags,
  read: (db: Db, repositories: RepositoryFilter) => Promise<Page<Item>>,
  columns: Columns<Item>,
): Promise<void> {
  return withLedger(flags, async (db) => {
    const page = await read(db, await repositoryFilter(db, flags.repository));
    if (!(await hasSeveralRepositories(db))) return printList(flags, page, columns);
    printList(flags, page, {
      ...columns,
      head: columns.head.toSpliced(1, 0, 'REPOSITORY'),
      row: (item) => columns.row(item).toSpliced(1, 0, item.repository ?? ''),
    });
  });
}
