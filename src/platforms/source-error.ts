export type SourceFault =
  /** No clear answer came, so a write may have been stored. */
  | { readonly kind: 'unclear' }
  /** Clearly not stored: refused, or never sent. It may work later. */
  | { readonly kind: 'refused' }
  /** Not stored, and nothing should be asked for this many milliseconds. */
  | { readonly kind: 'rateLimited'; readonly wait: number }
  /** It can never work: the thread is deleted, transferred or locked, or the content is invalid. */
  | { readonly kind: 'gone' };

export class SourceError extends Error {
  override readonly name = 'SourceError';
  readonly fault: SourceFault;

  constructor(message: string, fault: SourceFault) {
    super(message);
    this.fault = fault;
  }
}

export function isRateLimit(error: unknown): boolean {
  return error instanceof SourceError && error.fault.kind === 'rateLimited';
}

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
