import { distance } from 'fastest-levenshtein';

/** The fix for a word that is not among `choices`: the one probably meant, or else all of them. */
export function suggestion(word: string, choices: readonly string[]): string {
  const [nearest] = choices
    .map((choice) => ({ choice, edits: distance(word.slice(0, 50).toLowerCase(), choice.toLowerCase()) }))
    .filter(({ choice, edits }) => edits <= choice.length / 3 || choice.startsWith(word))
    .sort((a, b) => a.edits - b.edits);
  return nearest ? `Did you mean ${nearest.choice}?` : `Use one of: ${choices.join(', ')}.`;
}
