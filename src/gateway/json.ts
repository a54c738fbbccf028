// Bodies are read field by field, not against a schema: providers add fields freely, and one odd field must hide no other.

export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asFields(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** A list's items. A lone value counts as a list of one, as it does for Google's API. */
export function asItems(value: unknown): readonly unknown[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

export function asCount(value: unknown): number {
  return typeof value === 'number' && Number.isSafeInteger(value) && value > 0 ? value : 0;
}

export function asText(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Every field at any depth, but for what lies under the names in `skipped`. It does not recurse, so depth is no limit. */
export function* fieldsWithin(root: unknown, skipped?: ReadonlySet<string>): Generator<[string, unknown]> {
  const pending = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (Array.isArray(value)) for (const item of value) pending.push(item);
    for (const field of Object.entries(asFields(value))) {
      if (skipped?.has(field[0])) continue;
      yield field;
      pending.push(field[1]);
    }
  }
}
