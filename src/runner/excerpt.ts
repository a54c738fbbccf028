/** The start and the end of a long text. Redact it first, or a cut may leave half a secret. */
export function excerpt(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const start = Math.floor(limit / 4);
  return `${text.slice(0, start)}\n[${text.length - limit} characters left out]\n${text.slice(start - limit)}`;
}
