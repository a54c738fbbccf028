// Calls operations on a running Steward. What the service refuses is thrown as the use case threw it.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import type { Operation } from '../../app/operations/operation.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { messageOf } from '../../domain/message-of.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { apiRoot, errorBody, hasBody, pathFields, placeholder } from './contract.ts';

export interface ApiAddress {
  /** The panel's, with no slash at its end. */
  readonly url: string;
  readonly token: string;
}

interface ApiAnswer {
  readonly status: number;
  readonly body: unknown;
  readonly retryAfter: number;
}

const timeout = 60_000;
/** How long a service that has answered may stay away, as for a restart, and how long a limit is waited out. */
const retryFor = 30_000;
const retryInterval = 500;

export class ApiClient {
  readonly #address: ApiAddress;
  #hasAnswered = false;

  constructor(address: ApiAddress) {
    this.#address = address;
  }

  /** A write keeps one key over all its tries, so one whose answer was lost is not made twice. */
  async call<Output>(
    operation: Operation<z.ZodObject, Output>,
    input: Record<string, unknown>,
  ): Promise<Output> {
    const key = operation.access === 'write' ? randomUUID() : undefined;
    let mayBeDone = false;
    for (let tries = 1, deadline = Date.now() + retryFor; ; tries++) {
      const answer = await this.#send(operation, input, key).catch((failure: unknown) => ({ failure }));
      const isLost = 'failure' in answer || (answer.status >= 502 && answer.status <= 504);
      if (!isLost) this.#hasAnswered = true;
      if (!isLost && (answer.status !== 429 || Date.now() + answer.retryAfter > deadline))
        return this.#read(operation, answer);
      const cause = 'failure' in answer ? describeFetchFailure(answer.failure) : `status ${answer.status}`;
      mayBeDone ||= isLost && key !== undefined && !/^(ECONNREFUSED|ENOTFOUND)$|CERT|SSL/.test(cause);
      if (isLost && (Date.now() > deadline || (!this.#hasAnswered && !mayBeDone && tries > 1))) {
        const fix = mayBeDone
          ? 'It may have been done: look before you try again.'
          : 'Check the address, and that Steward runs there.';
        throw new SetupError('machine', `Cannot reach Steward at ${this.#address.url} (${cause}). ${fix}`);
      }
      await sleep(Math.max(retryInterval, 'failure' in answer ? 0 : answer.retryAfter));
    }
  }

  async #send(
    operation: Operation,
    input: Record<string, unknown>,
    key: string | undefined,
  ): Promise<ApiAnswer> {
    const path = operation.path.replace(placeholder, (_, field: string) => pathSegment(input[field]));
    const inPath = pathFields(operation);
    const others = Object.entries(input).filter(
      ([field, value]) => !inPath.includes(field) && value !== undefined,
    );
    const url = new URL(this.#address.url + apiRoot + path);
    for (const [field, value] of hasBody(operation) ? [] : others)
      for (const each of [value].flat()) url.searchParams.append(field, String(each));
    const response = await fetch(url, {
      method: operation.method,
      headers: {
        authorization: `Bearer ${this.#address.token}`,
        'content-type': 'application/json',
        ...(key && { 'idempotency-key': key }),
      },
      body: hasBody(operation) ? JSON.stringify(Object.fromEntries(others)) : undefined,
      // The token goes to the address that was named, and to no other.
      redirect: 'manual',
      signal: AbortSignal.timeout(timeout),
    });
    const text = await response.text();
    return {
      status: response.status,
      body: jsonIn(text),
      retryAfter: 1000 * (Number(response.headers.get('retry-after')) || 0),
    };
  }

  #read<Output>(operation: Operation<z.ZodObject, Output>, { status, body }: ApiAnswer): Output {
    // Parsing would reorder the fields, and the output must be the same as on the service's machine.
    const isOutput = (value: unknown): value is Output => operation.output.safeParse(value).success;
    if (status < 300 && isOutput(body)) return body;
    const { code, message } = errorBody.safeParse(body).data?.error ?? {};
    if (message === undefined) {
      const fix = "Check that this is the panel's own address, and that both are of one version.";
      throw new SetupError(
        'machine',
        `${this.#address.url} did not answer as Steward's API does (status ${status}). ${fix}`,
      );
    }
    if (code === 'invalid' || code === 'too_large') throw new Refusal('invalid', message);
    throw new Refusal(code === 'not_found' ? 'unknown' : 'conflict', message);
  }
}

/** A URL drops a segment that is empty or only dots. Names are trimmed, so a space keeps it and changes nothing. */
function pathSegment(value: unknown): string {
  return encodeURIComponent(String(value).replace(/^\.{0,2}$/, '$& '));
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function describeFetchFailure(failure: unknown): string {
  const cause = failure instanceof Error && failure.cause instanceof Error ? failure.cause : failure;
  return cause instanceof Error && 'code' in cause && typeof cause.code === 'string'
    ? cause.code
    : messageOf(cause);
}
