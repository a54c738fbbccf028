/** Names one path in git's `exclude` or `attributes` file. White space would end it, so a wildcard stands for that. */
export function patternOf(path: string): string {
  return `/${path.replace(/[\\*?[]/g, '\\$&').replace(/[ \t\r\n]/g, '?')}`;
}
