import type { FC } from 'hono/jsx';

const tones: Readonly<Record<string, string>> = { '+': 'green', '-': 'red' };

/** Lines of a unified diff. */
export const Difference: FC<{ lines: readonly string[] }> = ({ lines }) => (
  <pre class="difference">
    {lines.map((line) => (
      <span class={tones[line.charAt(0)]}>{line}</span>
    ))}
  </pre>
);
