import type { ProblemKind } from '../../ledger/schema.ts';

/** For the panel and for notifications. */
export const problemTitles: Readonly<Record<ProblemKind, string>> = {
  sourceNotReading: 'A source is not reading',
  sourceFailing: 'A source is failing',
  rateLimited: 'A rate limit holds up reading',
  repositoryUnserved: 'A repository is not served',
  skippedItems: 'Some items could not be read',
  evalStalled: 'A message is waiting to be judged',
  evalUnavailable: 'A message could not be judged',
  replyFailing: 'A reply does not go out',
  fetchFailing: 'A fetch is failing',
  deliveryFailing: 'A delivery is failing',
  workflowStuck: 'A workflow was stuck',
  runnerMissing: 'A runner is missing',
  secondSteward: 'Another Steward uses this account',
  forgotten: 'Work that the ledger has forgotten',
  loginChanged: 'A login changed hands',
  costUnreported: 'A cost cap counts nothing',
  batchPaused: 'A batch is paused',
  scheduleFailing: 'A schedule is failing',
  dailyCap: 'The daily cost cap is reached',
  modelDown: 'The model is down or limiting',
  notificationFailing: 'Notifications do not arrive',
  invalidSettings: 'The settings are invalid',
  diskFull: 'The disk is nearly full',
  stateUnwritable: 'The state directory is not writable',
};
