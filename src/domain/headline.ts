import { deliverySteps } from './delivery.ts';
import type { TicketEvent, TriggerEvent } from './events.ts';
import { describeToolEvent } from './forge-action.ts';
import { oneLine } from './markdown.ts';
import { pullLabel } from './thread.ts';
import type { TurnEnding } from './turn.ts';
import { inDollars } from './usage.ts';

/** An event in one short line of plain text, for timelines. */
export function headline(event: TicketEvent): string {
  return oneLine(inFull(event), 120);
}

/** The same, uncut, and in as many lines as it was written. */
export function inFull(event: TicketEvent): string {
  switch (event.kind) {
    case 'heard':
      return describeTrigger(event);
    case 'extended':
      return event.firing
        ? `The schedule ${event.firing.schedule} fired again`
        : `${event.by.login} extended the mandate`;
    case 'stop':
      return `Stopped by ${event.by}`;
    case 'retry':
      return `Retried by ${event.by}${event.text && `: ${event.text}`}`;
    case 'approved':
      return `${event.plan ? `Plan ${event.plan} approved` : 'Approved'} by ${event.by}${event.note ? `: ${event.note}` : ''}`;
    case 'planRequired':
      return 'The policy now wants a plan first';
    case 'policyChanged':
      return event.version ? `Policy changed to ${event.version}` : 'The requester is no longer allowed';
    case 'revoked':
      return `Mandate revoked: ${event.reason}`;
    case 'reclaimed':
      return 'Taken back from the other Steward';
    case 'caughtUp':
      return 'Caught up with its own replies, which the ledger had forgotten';
    case 'slotGranted':
      return event.runner ? `Got a worker slot on ${event.runner}` : 'Got a worker slot';
    case 'runnerLost':
      return `Gave up on the runner ${event.runner}`;
    case 'prepared':
      return event.result.passed ? 'Clone is ready' : 'The prepare command failed';
    case 'turnBegan':
      return `Turn began, on prompt revision ${event.promptRevision}${event.memories ? `, with the notes ${event.memories.join(', ')}` : ''}`;
    case 'sessionOpened':
      return 'Agent session opened';
    case 'steered':
      return 'New messages offered to the running turn';
    case 'reported':
      return `Worker reported ${event.report.state}: ${event.report.summary}`;
    case 'replied':
      return `Worker ${event.replaces ? 'gave its reply again' : 'replied'}: ${event.text}`;
    case 'reviewed':
      return `Worker reviewed: ${event.text}`;
    case 'handedBack':
      return `Worker handed a message back: ${event.reason}`;
    case 'followed':
    case 'unfollowed':
      return `Worker ${event.kind} ${event.thread}`;
    case 'lookedUp':
    case 'labelled':
    case 'reran':
    case 'rerunsSpent':
    case 'resolving':
    case 'actionFailed':
      return describeToolEvent(event);
    case 'turnEnded':
      return describeTurnEnding(event.result.ending);
    case 'inspected':
      return deliverySteps[event.verdict.kind];
    case 'checked':
      return `Check ${event.result.passed ? 'passed' : 'failed'} on ${event.commit.slice(0, 7)}`;
    case 'checkSkipped':
      return 'No check is set, so none ran';
    case 'claimed':
      return event.write === 'publish' ? 'Began to publish' : 'Began to merge';
    case 'published':
      return event.landing.kind === 'pushed'
        ? `Pushed ${event.landing.commit?.slice(0, 7) ?? 'a commit'} to pull request ${pullLabel(event.landing.pull)}${underFile(event.landing.fileCommit)}`
        : deliverySteps[event.landing.kind];
    case 'mergeConsidered':
      return event.refusal === null ? 'Merged the pull request' : `Not merged: ${event.refusal}`;
    case 'jobStarted':
      return `Job started: ${event.command}`;
    case 'jobEnded':
      return `Job ${event.job} ended`;
    case 'jobsKilled':
      return 'Jobs killed';
    case 'assignmentEnded':
      return 'Assignment ended';
    case 'runnerFailed':
      return `Could not ${event.move}: ${event.reason}`;
    case 'interrupted':
      return `Recovered from a lost ${event.lost}`;
    case 'spent':
      return `The turn cost ${inDollars(event.cost)}`;
    case 'dailyCapReached':
      return event.isShare ? "Batches' share of the daily cost cap reached" : 'Daily cost cap reached';
    case 'dailyCapLifted':
      return 'Daily cost cap lifted';
    case 'ticketCapReached':
      return `Cost cap reached, at ${inDollars(event.spent)}`;
    case 'batchBudgetReached':
      return `${event.batch} has reached its budget of ${inDollars(event.limit)}`;
    case 'slotYielded':
      return 'Queued again, since its fetch keeps failing';
    case 'modelAwaited':
      return 'Waiting for the model';
    case 'modelWaitEnded':
      return 'Trying the model again';
    case 'repositoryLost':
      return 'Waiting for its repository';
    case 'repositoryBack':
      return 'Its repository is back';
    case 'branchNamed':
      return `Branch named ${event.branch}, as .steward.yaml says`;
    case 'fileFaulty':
      return event.fault;
    case 'baseChanged':
      return `The base is now ${event.base}`;
    case 'timePassed':
      return 'A timer ran out';
    case 'unpaused':
      return 'Steward was resumed';
  }
}

function describeTurnEnding(ending: TurnEnding): string {
  if (ending.kind === 'failed') return `Turn failed: ${ending.reason}`;
  if (ending.kind === 'putOff') return `Turn put off: ${ending.reason}`;
  if (ending.kind === 'modelFailed') return `The model failed: ${ending.fault.reason}`;
  if (ending.kind === 'overLimit') return `Turn went over its limit of ${ending.limit}`;
  return turnEndings[ending.kind];
}

const turnEndings = {
  capped: 'Turn ended at a cost cap',
  finished: 'Turn ended',
  cutShort: 'Turn cut short for a new message',
  interrupted: 'Turn interrupted',
  unprepared: 'The directory must be rebuilt',
  refused: 'Turn held back',
  overBudget: 'Turn went over its budget',
};

const verdicts = { approved: 'approved', changesRequested: 'asked for changes', commented: 'reviewed' };

function describeTrigger({ trigger }: TriggerEvent): string {
  switch (trigger.kind) {
    case 'message':
      return trigger.review
        ? `${trigger.sender.login} ${verdicts[trigger.review.verdict]}${trigger.text && `: ${trigger.text}`}`
        : `${trigger.sender.login}: ${trigger.text}`;
    case 'ci':
      return trigger.failures.length > 0
        ? `CI failed on ${trigger.commit.slice(0, 7)}: ${trigger.failures.map(({ name }) => name).join(', ')}`
        : `CI passed on ${trigger.commit.slice(0, 7)}`;
    case 'conflict':
      return 'The pull request has a merge conflict';
    case 'pull':
      return trigger.state === 'open'
        ? `Pull request is at ${trigger.head.slice(0, 7)}`
        : `Pull request was ${trigger.state}`;
    case 'thread':
      return `Thread ${trigger.thread} was ${trigger.change}`;
  }
}

const underFile = (commit?: string): string =>
  commit ? `, under .steward.yaml at ${commit.slice(0, 7)}` : '';
