import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { type ChildWorkflowHandle, condition, sleep, startChild } from '@temporalio/workflow';
import type { Plan } from '../domain/plan.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import { assignment, handOver, wake } from './assignment.ts';

/** A ticket's one child workflow. If the ledger still wants an assignment that has left, it is started again. */
export class AssignmentSupervisor {
  readonly #ticket: string;
  #child: ChildWorkflowHandle<typeof assignment> | undefined;
  #hasLeft = false;
  #isWanted = true;
  #waitsAt: number | undefined;

  constructor(ticket: string) {
    this.#ticket = ticket;
  }

  /** The child has ended since the ticket last followed a plan. */
  get hasLeft(): boolean {
    return this.#hasLeft;
  }

  get isDone(): boolean {
    return !this.#isWanted && !this.#child;
  }

  /** The child needs no wake for what it did itself, nor to go on waiting. */
  async follow({ assignment: number, move: step }: Plan, isOwnWork: boolean): Promise<void> {
    const stillWaits = step.kind === 'wait' && this.#waitsAt === step.epoch;
    const isKnown = stillWaits || (isOwnWork && !step.turn?.steer);
    this.#waitsAt = step.kind === 'wait' ? step.epoch : undefined;
    this.#hasLeft = false;
    this.#isWanted = number !== null;
    if (number === null) return;
    if (!this.#child) await this.#start(number);
    // A signal fails only if the child has just ended, which its result will say.
    else if (!isKnown) await this.#child.signal(wake, step).catch(() => undefined);
  }

  /** Lets the child end by itself. Temporal would terminate it when the ticket continues as new. */
  async handOver(): Promise<void> {
    await this.#child?.signal(handOver).catch(() => undefined);
    await condition(() => !this.#child, '1m', { summary: 'Until the assignment has handed over' });
  }

  async #start(number: number): Promise<void> {
    const left = (): void => {
      this.#child = undefined;
      this.#hasLeft = true;
    };
    try {
      this.#child = await startChild(assignment, {
        workflowId: workflowIds.assignment(this.#ticket, number),
        args: [this.#ticket, number],
        staticSummary: `Assignment ${number}`,
      });
      this.#child.result().then(left, left);
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      await sleep(500, { summary: "Until the previous run's assignment is terminated" });
      left();
    }
  }
}
