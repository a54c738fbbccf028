import type { z } from 'zod';
import type { Settings } from '../../config/index.ts';
import { oneLine } from '../../domain/markdown.ts';
import type { Db } from '../../ledger/database.ts';
import type { Operator } from '../commands/operator.ts';
import { Refusal } from '../queries/refusal.ts';
import { type RepositoryFilter, repositoryFilter } from '../queries/repositories.ts';
import type { StateLocation } from '../queries/status.ts';
import type { Trials } from '../trials/trials.ts';

/** What only the running service holds, for operations with `needsService`. */
export interface ServiceParts {
  readonly trials: Trials;
}

/** What an operation that only reads works with. The settings file may be invalid, and the service down. */
export interface ReadContext {
  /** For a token that is limited to repositories, the ledger as if it held no others. It takes only selects. */
  readonly db: Db;
  /** For upkeep whose result the caller never sees. */
  readonly wholeDb: Db;
  /** The keys of those repositories. Nothing stands for a caller who has them all. */
  readonly limitedTo: RepositoryFilter;
  /** Of the named token that calls, if one does. */
  readonly tokenName?: string | undefined;
  /** Absent on the command line. */
  readonly service?: ServiceParts | undefined;
  readonly places: StateLocation & { readonly maxWorkers?: number };
}

export interface WriteContext extends ReadContext {
  /** Its ledger is whole. So look a caller's names up in `db` first, and give the use case what was found. */
  readonly operator: Operator;
  readonly settings: Settings;
}

/** What every route of the API has, whatever it answers with. */
export interface OperationHead<Input extends z.ZodObject = z.ZodObject> {
  readonly access: 'read' | 'write';
  /** The `operationId`, which names a generated client's function. */
  readonly name: string;
  readonly summary: string;
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Under /api/v1. Each `{field}` is one of the input. The other fields are the query of a GET or a DELETE, or else the body. */
  readonly path: string;
  /**
   * - `repositories`: any token. One that is limited to repositories reaches only those.
   * - `service`: it concerns them all, so a limited token is refused.
   * - `operator`: no named token may call it.
   */
  readonly scope: 'repositories' | 'service' | 'operator';
  /** It uses `context.service`, so even a command on the service's machine calls it over HTTP. */
  readonly needsService?: boolean;
  /** The HTTP status of success, where that is not 200. */
  readonly status?: 201 | 202;
  readonly input: Input;
}

interface Description<Input extends z.ZodObject, Output> extends OperationHead<Input> {
  readonly output: z.ZodType<NoInfer<Output>>;
}

export interface ReadOperation<Input extends z.ZodObject = z.ZodObject, Output = unknown> extends Description<
  Input,
  Output
> {
  readonly access: 'read';
  run(context: ReadContext, input: z.output<Input>): Promise<Output>;
}

/** A repeat with the same `Idempotency-Key` gets what each `transact` gave the first time, so that must be plain JSON. */
export interface WriteOperation<
  Input extends z.ZodObject = z.ZodObject,
  Output = unknown,
> extends Description<Input, Output> {
  readonly access: 'write';
  /** The command line may do it while the service is down, since it holds for the next start. */
  readonly worksWhileStopped?: boolean;
  /** Its answer must not be stored, so it takes no `Idempotency-Key`. */
  readonly answersWithSecret?: boolean;
  run(context: WriteContext, input: z.output<Input>): Promise<Output>;
}

/** One thing that an operator can read or do, on the command line and over HTTP alike. */
export type Operation<Input extends z.ZodObject = z.ZodObject, Output = unknown> =
  ReadOperation<Input, Output> | WriteOperation<Input, Output>;

/** A text of any length that the API sends piece by piece. `run` refuses before it gives the first. */
export interface DownloadOperation<Input extends z.ZodObject = z.ZodObject> extends OperationHead<Input> {
  readonly mediaType: string;
  run(context: ReadContext, input: z.output<Input>): Promise<AsyncIterable<string>>;
}

export function downloadOperation<Input extends z.ZodObject>(
  operation: Omit<DownloadOperation<Input>, 'access' | 'method'>,
): DownloadOperation<Input> {
  return { ...operation, access: 'read', method: 'GET' };
}

export function readOperation<Input extends z.ZodObject, Output>(
  operation: Omit<ReadOperation<Input, Output>, 'access'>,
): ReadOperation<Input, Output> {
  return { ...operation, access: 'read' };
}

export function writeOperation<Input extends z.ZodObject, Output>(
  operation: Omit<WriteOperation<Input, Output>, 'access'>,
): WriteOperation<Input, Output> {
  return { ...operation, access: 'write' };
}

/** The repositories that a list is to show: those that were named, or else all that the caller has. */
export async function repositoriesFor(
  { db, limitedTo }: ReadContext,
  written: string | undefined,
): Promise<RepositoryFilter> {
  return (await repositoryFilter(db, written)) ?? limitedTo;
}

export function parseInput<Input extends z.ZodObject>(schema: Input, given: unknown): z.output<Input> {
  const parsed = schema.safeParse(given, { reportInput: true });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 5).map((issue) => {
    const field = oneLine(issue.path.join('.'), 100);
    if (issue.code === 'invalid_type' && issue.input === undefined) return `"${field}" is missing.`;
    if (issue.code !== 'unrecognized_keys' || field) return `"${field}": ${oneLine(issue.message, 300)}.`;
    const known = Object.keys(schema.shape).join(', ') || 'none';
    return `There is no field "${oneLine(issue.keys.join('", "'), 100)}". The fields are: ${known}.`;
  });
  throw new Refusal('invalid', faults.join(' '));
}
