/** What an operator wrote in the allow list: in its one spelling, or with what to write instead. */
export type AllowEntry = { readonly entry: string } | { readonly fix: string };

/** Whether any entry names the person. One that cannot be asked about holds up nobody whom another one names. */
export async function anyEntry(
  entries: readonly string[],
  names: (entry: string) => Promise<boolean>,
): Promise<boolean> {
  const failures: unknown[] = [];
  for (const entry of entries) {
    if (await names(entry).catch((error: unknown) => void failures.push(error))) return true;
  }
  if (failures.length > 0) throw failures[0];
  return false;
}
