/** A copy of plain data, with every text in it redacted. */
export function redacted<Value>(value: Value, redact: (text: string) => string): Value {
  const holder = { value: structuredClone(value) };
  scrub(holder, redact);
  return holder.value;
}

function scrub(holder: object, redact: (text: string) => string): void {
  const entries: [string, unknown][] = Object.entries(holder);
  for (const [key, value] of entries) {
    if (typeof value === 'string') Reflect.set(holder, key, redact(value));
    else if (typeof value === 'object' && value !== null) scrub(value, redact);
  }
}
