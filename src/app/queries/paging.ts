/** Lists run newest first, and page by position, so a late page costs no more than the first. */
export interface PageRequest {
  /** May be `Infinity`. */
  readonly limit: number;
  /** The `next` of the page before. */
  readonly before?: number;
}

export interface Page<Item> {
  readonly items: Item[];
  readonly next: number | null;
}

/** `read` gives at most `limit` rows whose position is under `before`, highest first. */
export async function paged<Row extends { position: number }, Item>(
  { limit, before = Number.MAX_SAFE_INTEGER }: PageRequest,
  read: (before: number, limit: number) => Promise<Row[]>,
  itemOf: (row: Row) => Item,
): Promise<Page<Item>> {
  const rows = await read(before, Math.min(limit + 1, Number.MAX_SAFE_INTEGER));
  const shown = rows.slice(0, limit);
  return { items: shown.map(itemOf), next: rows.length > limit ? (shown.at(-1)?.position ?? null) : null };
}
