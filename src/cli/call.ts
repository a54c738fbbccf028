import type { z } from 'zod';
import { largestPage } from '../app/operations/fields.ts';
import type { Operation } from '../app/operations/operation.ts';
import { listRepositories } from '../app/operations/repositories.ts';
import type { PageRequest } from '../app/queries/paging.ts';
import { type Flags, type ListFlags, toPageRequest } from './commands/options.ts';
import { connectLocally } from './local-connection.ts';

export type Call = <Input extends z.ZodObject, Output>(
  operation: Operation<Input, Output>,
  input: z.input<Input>,
) => Promise<Output>;

export interface StewardConnection {
  readonly call: Call;
  close(): Promise<void>;
}

export const isRemote = ({ server }: Flags): boolean => server !== undefined;

async function connect(flags: Flags): Promise<StewardConnection> {
  if (flags.server === undefined) return connectLocally(flags);
  const { connectTo, remoteAddress } = await import('./remote-connection.ts');
  return connectTo(remoteAddress(flags.server, process.env));
}

/** For a command that makes several calls. */
export async function withSteward<Result>(
  flags: Flags,
  work: (call: Call) => Promise<Result>,
): Promise<Result> {
  const connection = await connect(flags);
  try {
    return await work(connection.call);
  } finally {
    await connection.close();
  }
}

export function callOnce<Input extends z.ZodObject, Output>(
  flags: Flags,
  operation: Operation<Input, Output>,
  input: z.input<Input>,
): Promise<Output> {
  return withSteward(flags, (call) => call(operation, input));
}

/** Only then is a repository worth showing. */
export async function hasSeveralRepositories(call: Call): Promise<boolean> {
  return (await call(listRepositories, {})).items.length > 1;
}

/** As many pages as `--limit` and `--json` ask for, the newest first. Give `countOf` if a page may be short. */
export async function readPages<Answer>(
  flags: ListFlags,
  read: (page: PageRequest) => Promise<Answer>,
  nextOf: (answer: Answer) => number | null,
  countOf: (answer: Answer) => number = () => largestPage,
): Promise<{ first: Answer; pages: Answer[]; next: number | null }> {
  const { limit, before } = toPageRequest(flags);
  const first = await read({ limit: Math.min(limit, largestPage), before });
  const pages = [first];
  let [left, next] = [limit - countOf(first), nextOf(first)];
  while (next !== null && left > 0) {
    const page = await read({ limit: Math.min(left, largestPage), before: next });
    pages.push(page);
    [left, next] = [left - countOf(page), nextOf(page)];
  }
  return { first, pages, next };
}
