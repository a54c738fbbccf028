export const paragraphs = (...parts: string[]): string => parts.filter((part) => part !== '').join('\n\n');

export const bullets = (...items: string[]): string =>
  items.flatMap((item) => (item === '' ? [] : [`- ${item}`])).join('\n');

/** Nothing at all if it has no content. */
export function section(heading: string, ...parts: string[]): string {
  const body = paragraphs(...parts);
  return body && `# ${heading}\n\n${body}`;
}
