// A message's text has `:+1:` where its readers see 👍. Only its blocks say which character that is.
import { z } from 'zod';

const emoji = z.object({
  type: z.literal('emoji'),
  name: z.string(),
  unicode: z.string().regex(/^[\da-f]{2,5}(-[\da-f]{2,5}){0,15}$/),
});
type Emoji = z.output<typeof emoji>;
const container = z.object({ elements: z.array(z.unknown()) });

function emojiIn(element: unknown): Emoji | Emoji[] {
  return emoji.safeParse(element).data ?? container.safeParse(element).data?.elements.flatMap(emojiIn) ?? [];
}

/** The block of what a person has typed, cut down to its emoji. Its output parses again. */
export const richText = z.object({
  type: z.literal('rich_text'),
  elements: container.shape.elements.transform((all) => all.flatMap(emojiIn)),
});

/** A workspace's own emoji has no character, and keeps its name. So does whatever stands in code. */
export function withEmoji(markup: string, used: readonly Emoji[]): string {
  const points = new Map(used.map(({ name, unicode }) => [name, unicode.split('-')]));
  return markup.replace(
    /```[^]*?```|`[^`\n]*`|:([\w+-]{1,100}):(?::skin-tone-\d:)?/g,
    (whole, name: string | undefined) => {
      const found = points.get(name ?? '');
      return found ? String.fromCodePoint(...found.map((point) => parseInt(point, 16))) : whole;
    },
  );
}
