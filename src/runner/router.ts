import type { Meter } from '../domain/usage.ts';
import type { Gateway, ModelEndpoint, ModelGrant } from '../gateway/index.ts';
import type { Commits } from '../git/transfer.ts';
import type { RouterKind, RouterPrompt } from '../prompts/router.ts';
import { describeError } from './agent/failure.ts';
import type { ToolAnswer, ToolCall } from './control-api.ts';
import { excerpt } from './excerpt.ts';
import type { FetchPictures } from './pictures.ts';

export const REMINDER =
  'You have not decided yet. Call the `decide` tool now: nothing else that you say is read.';

export interface RouterCode {
  /** As in `Terms`. */
  readonly repository: string;
  /** The default branch, less the commits that the router has. Only an agent asks for it. */
  readonly fetch: (have: string[]) => Promise<Commits>;
}

export interface EvalRequest {
  readonly prompt: RouterPrompt;
  /** Only if the request or its thread has any. */
  readonly pictures?: FetchPictures | undefined;
  /** Absent while the message has no repository. */
  readonly code?: RouterCode;
  readonly callTool: (call: ToolCall) => Promise<ToolAnswer>;
  readonly decided: () => boolean;
  /** For the gateway. It aborts the Eval's signal itself, at a cap or a fault. */
  readonly meter: Meter;
}

export interface Router {
  readonly kind: RouterKind;
  /**
   * Returns once the router has decided, its requests are recorded and its processes are dead. Throws if it did not
   * decide. `cost` is what an agent outside the gateway reported.
   */
  judge(request: EvalRequest, signal: AbortSignal): Promise<{ cost?: number }>;
  close(): Promise<void>;
}

/** The model answered, but never with a decision. */
export class Undecided extends Error {
  override readonly name = 'Undecided';
}

/** Whether that is why `judge` threw. */
export function isUndecided(error: unknown): boolean {
  return error instanceof Error && error.cause instanceof Error && error.cause.name === Undecided.name;
}

/** Adds what both kinds share: the wording of a failure, and that closing ends the Evals under way. */
export function supervised(router: Router, redact: (text: string) => string): Router {
  const closing = new AbortController();
  const underWay = new Set<Promise<unknown>>();
  return {
    kind: router.kind,
    async judge(request, cancelled) {
      const signal = AbortSignal.any([cancelled, closing.signal]);
      const judging = router.judge(request, signal);
      underWay.add(judging);
      try {
        return await judging;
      } catch (error) {
        const reason = signal.aborted ? 'it was stopped first.' : excerpt(redact(describeError(error)), 3000);
        throw new Error(`The router did not decide: ${reason}`, { cause: error });
      } finally {
        underWay.delete(judging);
      }
    },
    async close() {
      closing.abort();
      await Promise.allSettled(underWay);
      await router.close();
    },
  };
}

/** Gives one try of an Eval the use of its model. */
export async function withGrant(
  { gateway, endpoint }: { readonly gateway: Gateway; readonly endpoint: ModelEndpoint },
  meter: Meter,
  work: (grant: ModelGrant) => Promise<unknown>,
): Promise<void> {
  const grant = gateway.grant(endpoint, meter);
  try {
    await work(grant);
  } catch (error) {
    // The router may give up on a failing provider before the gateway does.
    const fault = grant.lastFault();
    if (fault) meter.fault(fault);
    throw error;
  } finally {
    await grant.revoke();
  }
}
