import { readFile, writeFile } from 'node:fs/promises';
import { z } from 'zod';

const reading = z.object({ session: z.string(), total: z.number() });

/**
 * What one turn added to a session's running total. The last total is kept in `file`,
 * so what a crashed turn spent is charged to the next.
 */
export async function turnCost(file: string, session: string, total: number): Promise<number> {
  const last = await readFile(file, 'utf8')
    .then((text) => reading.parse(JSON.parse(text)))
    .catch(() => undefined);
  await writeFile(file, JSON.stringify({ session, total }));
  // A total that fell has started again from zero.
  return last?.session === session && last.total <= total ? total - last.total : total;
}
