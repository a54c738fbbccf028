// What a commit only points to: the objects of Git LFS, and submodules.

export interface LfsPointer {
  /** The content's SHA-256. */
  readonly oid: string;
  readonly size: number;
}

export interface LfsFile extends LfsPointer {
  readonly path: string;
}

/** A submodule's place in its parent, and the commit that the parent names for it. */
export interface Gitlink {
  readonly path: string;
  readonly commit: string;
}

export const lfsLimits = { fileBytes: 500e6, deliveryBytes: 1e9, cloneBytes: 5e9, cloneFiles: 10_000 };
export const submoduleLimits = { count: 100, depth: 4 };

export const inMegabytes = (bytes: number): string => `${Math.ceil(bytes / 1e6)} MB`;

/** Why these new objects are too large for one delivery, if they are. */
export function lfsSizeFault(pointers: readonly LfsPointer[]): string | undefined {
  const sizes = [...new Map(pointers.map(({ oid, size }) => [oid, size])).values()];
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const largest = sizes.reduce((most, size) => Math.max(most, size), 0);
  const { fileBytes, deliveryBytes } = lfsLimits;
  if (largest > fileBytes)
    return `A new LFS file has ${inMegabytes(largest)}; the limit is ${inMegabytes(fileBytes)}.`;
  if (total <= deliveryBytes) return undefined;
  return `The new LFS files have ${inMegabytes(total)}; the limit is ${inMegabytes(deliveryBytes)}.`;
}
