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
