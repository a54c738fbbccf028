// What Steward does on a forge other than writing there. Each goes through the outbox, as a reply does.
import type { TicketEvent } from './events.ts';
import type { Address } from './thread.ts';

export type ForgeAction =
  /** `isPromised`: no ticket is behind it, and a person was told that it is being done. */
  | ({ readonly kind: 'labels'; readonly to: Address; readonly isPromised?: boolean } & Labelling)
  | { readonly kind: 'rerun'; readonly to: Address; readonly commit: string; readonly run: FailedRun }
  /** Of the review thread at `to`, once the reply with the receipt `after` stands in it. */
  | { readonly kind: 'resolution'; readonly to: Address; readonly after: string };

export interface Labelling {
  readonly labels: readonly string[];
  /** When it was asked for, by the forge's clock. A label that Steward has set since then is not set again. */
  readonly since: string;
}

/** A run of a CI workflow in which a job has failed. */
export interface FailedRun {
  readonly id: number;
  /** The first is 1. */
  readonly attempt: number;
  readonly name: string;
}

/** The reruns of one commit. */
export interface Reruns {
  readonly commit: string;
  readonly count: number;
  /** The result of the last has yet to come. */
  readonly isAwaited: boolean;
}

/** A review thread that the worker says its commit answers. */
export interface Resolution {
  readonly to: Address;
  readonly text: string;
  /** The pull request's head when the comment came, which cannot be what answers it. */
  readonly commentedOn: string;
}

/** What the worker did with `search`, `read`, `label`, `rerun` and `resolve`. */
export type ForgeToolEvent =
  | { readonly kind: 'lookedUp'; readonly tool: 'search' | 'read'; readonly subject: string }
  | ({ readonly kind: 'labelled'; readonly to: Address } & Labelling)
  | {
      readonly kind: 'reran' | 'rerunsSpent';
      readonly to: Address;
      readonly commit: string;
      readonly runs: readonly FailedRun[];
    }
  | ({ readonly kind: 'resolving' } & Resolution);

/** The forge has refused an action for good. */
export interface ActionFailed {
  readonly kind: 'actionFailed';
  readonly action: ForgeAction;
  readonly reason: string;
}

const actionKinds: readonly string[] = ['labels', 'rerun', 'resolution'] satisfies ForgeAction['kind'][];

export const isForgeAction = (content: { readonly kind: string }): content is ForgeAction =>
  actionKinds.includes(content.kind);

export function forgeActionsIn(event: TicketEvent): ForgeAction[] {
  if (event.kind === 'labelled')
    return [{ kind: 'labels', to: event.to, labels: event.labels, since: event.since }];
  if (event.kind !== 'reran') return [];
  return event.runs.map((run) => ({ kind: 'rerun', to: event.to, commit: event.commit, run }));
}

/** In plain text, after "to". */
export function describeAction(action: ForgeAction): string {
  switch (action.kind) {
    case 'labels':
      return `set the labels ${action.labels.join(', ')}`;
    case 'rerun':
      return `rerun the failed jobs of ${action.run.name}`;
    case 'resolution':
      return 'resolve a review thread';
  }
}

export function describeToolEvent(event: ForgeToolEvent | ActionFailed): string {
  switch (event.kind) {
    case 'lookedUp':
      return `Worker ${event.tool === 'search' ? 'searched for' : 'read'} ${event.subject}`;
    case 'labelled':
      return `Worker labelled ${event.to.thread}: ${event.labels.join(', ')}`;
    case 'reran':
    case 'rerunsSpent': {
      const what = `${event.runs.map(({ name }) => name).join(', ')} on ${event.commit.slice(0, 7)}`;
      return event.kind === 'reran' ? `Worker reran ${what}` : `No rerun is left for ${what}`;
    }
    case 'resolving':
      return `Worker resolves a review thread once its commit is pushed: ${event.text}`;
    case 'actionFailed':
      return `Failed to ${describeAction(event.action)}: ${event.reason}`;
  }
}
