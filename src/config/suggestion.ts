/** The fix for a word that is not among `choices`: the one probably meant, or else all of them. */
export function suggestion(word: string, choices: readonly string[]): string {
  const [nearest] = choices
    .map((choice) => ({ choice, edits: editDistance(word.slice(0, 50).toLowerCase(), choice.toLowerCase()) }))
    .filter(({ choice, edits }) => edits <= choice.length / 3 || choice.startsWith(word))
    .sort((a, b) => a.edits - b.edits);
  return nearest ? `Did you mean ${nearest.choice}?` : `Use one of: ${choices.join(', ')}.`;
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (const letter of from) {
    let [diagonal, left] = [Infinity, Infinity];
    row = row.map((above, column) => {
      left = Math.min(above + 1, left + 1, diagonal + (letter === to[column - 1] ? 0 : 1));
      diagonal = above;
      return left;
    });
  }
  return row.at(-1) ?? 0;
}
