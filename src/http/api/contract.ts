// What the API's server, its client and its OpenAPI document agree on.
import { z } from 'zod';
import type { OperationHead } from '../../app/operations/operation.ts';

export const apiRoot = '/api/v1';

/** In bytes. It has room for the longest text, with every character escaped. */
export const largestBody = 1024 * 1024;

export const longestKey = 255;

/** The status of each error's `code`, and when it is given. */
export const errorKinds = {
  invalid: { status: 400, when: 'The input is malformed.' },
  unauthorized: { status: 401, when: 'The token is missing, wrong or revoked.' },
  forbidden: { status: 403, when: 'The token may not do this.' },
  not_found: { status: 404, when: "There is no such record, or it is outside the token's repositories." },
  method_not_allowed: { status: 405, when: 'The path takes other methods.' },
  conflict: { status: 409, when: 'It cannot be done as things stand.' },
  too_large: { status: 413, when: `The body has more than ${largestBody} bytes.` },
  key_reused: { status: 422, when: 'The `Idempotency-Key` was used for another request.' },
  too_many_requests: { status: 429, when: 'Try again after the seconds in `Retry-After`.' },
  internal: { status: 500, when: "Steward failed. The service's log has the cause." },
} as const;

export type ErrorCode = keyof typeof errorKinds;

export const errorBody = z
  .object({
    error: z.object({
      code: z.string().describe(`One of: ${Object.keys(errorKinds).join(', ')}.`),
      message: z.string().describe('For a person: what failed, and what to do.'),
    }),
  })
  .meta({ id: 'Error' });

export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: ErrorCode;
  readonly headers: Readonly<Record<string, string>>;

  constructor(code: ErrorCode, message: string, headers: Readonly<Record<string, string>> = {}) {
    super(message);
    this.code = code;
    this.headers = headers;
  }
}

export const placeholder = /\{(\w+)\}/g;

export function pathFields({ path }: OperationHead): string[] {
  return Array.from(path.matchAll(placeholder), ([, field = '']) => field);
}

export const hasBody = ({ method }: OperationHead): boolean => method === 'POST' || method === 'PUT';
