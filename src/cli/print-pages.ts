import type { Page, PageRequest } from '../app/queries/paging.ts';
import { type Call, hasSeveralRepositories, readPages, withSteward } from './call.ts';
import type { ListFlags } from './commands/options.ts';
import { type Columns, printList } from './layout.ts';

type ReadPage<Item> = (call: Call, page: PageRequest) => Promise<Page<Item>>;

/** As much of a list as `--limit` and `--json` ask for. */
export async function readList<Item>(
  flags: ListFlags,
  call: Call,
  read: ReadPage<Item>,
): Promise<Page<Item>> {
  const { pages, next } = await readPages(
    flags,
    (page) => read(call, page),
    (page) => page.next,
    (page) => page.items.length,
  );
  return { items: pages.flatMap(({ items }) => items), next };
}

export function printPages<Item>(
  flags: ListFlags,
  read: ReadPage<Item>,
  columns: Columns<Item>,
): Promise<void> {
  return withSteward(flags, async (call) => printList(flags, await readList(flags, call, read), columns));
}

/** Where there are several repositories, they are the list's second column. */
export function printPagesWithRepository<Item extends { readonly repository: string | null }>(
  flags: ListFlags,
  read: ReadPage<Item>,
  columns: Columns<Item>,
): Promise<void> {
  return withSteward(flags, async (call) => {
    const list = await readList(flags, call, read);
    if (flags.json || !(await hasSeveralRepositories(call))) return printList(flags, list, columns);
    printList(flags, list, {
      ...columns,
      head: columns.head.toSpliced(1, 0, 'REPOSITORY'),
      row: (item) => columns.row(item).toSpliced(1, 0, item.repository ?? ''),
    });
  });
}
