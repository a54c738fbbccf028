import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { type ChildWorkflowHandle, sleep, startChild } from '@temporalio/workflow';
import type { Plan } from '../domain/plan.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import { assignment, wake } from './assignment.ts';

/** A ticket's one child workflow. If the ledger still wants an assignment that has left, it is started again. */
export class AssignmentSupervisor {
  readonly #ticket: string;
  #child: ChildWorkflowHandle<typeof assignment> | undefined;
  #hasLeft = false;
  #isWanted = true;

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

  async follow({ assignment: number, move }: Plan): Promise<void> {
    this.#hasLeft = false;
    this.#isWanted = number !== null;
    if (number === null) return;
    // A signal fails only if the child has just ended, which its result will say.
    if (this.#child) await this.#child.signal(wake, move).catch(() => undefined);
    else await this.#start(number);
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
