import type { Git } from './git.ts';

/** Whether any of these objects holds a secret. They are streamed, since a file may be of any size. */
export async function holdsSecret(
  git: Git,
  objects: readonly string[],
  secrets: readonly string[],
): Promise<boolean> {
  const needles = secrets.map((secret) => Buffer.from(secret));
  const overlap = Math.max(1, ...needles.map((needle) => needle.length));
  let window = Buffer.alloc(0);
  let found = false;
  await git.run(['cat-file', '--batch'], {
    input: [...new Set(objects)].join('\n'),
    onOutput: (chunk) => {
      window = Buffer.concat([window.subarray(-overlap), chunk]);
      found ||= needles.some((needle) => window.includes(needle));
    },
  });
  return found;
}
