function backticks(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}

/** A code block that nothing in the text can close. */
export function fenced(text: string, language = ''): string {
  const fence = backticks(text, 3);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

/** A code span, on one line, that nothing in the text can close. */
export function code(text: string): string {
  const ticks = backticks(text, 1);
  const padding = ticks.length > 1 ? ' ' : '';
  return `${ticks}${padding}${text.replace(/\s+/g, ' ')}${padding}${ticks}`;
}

/** One line of at most this many characters. */
export function oneLine(text: string, limit: number): string {
  const characters = Array.from(
    text
      .slice(0, limit * 8)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
  );
  return characters.length > limit ? `${characters.slice(0, limit - 1).join('')}…` : characters.join('');
}
