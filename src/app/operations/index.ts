import * as audit from './audit.ts';
import * as batches from './batches.ts';
import * as diff from './diff.ts';
import * as judgements from './judgements.ts';
import * as memories from './memories.ts';
import type { DownloadOperation, Operation } from './operation.ts';
import * as pausing from './pause.ts';
import * as policy from './policy.ts';
import * as prompts from './prompts.ts';
import * as repositories from './repositories.ts';
import * as requests from './requests.ts';
import * as schedules from './schedules.ts';
import * as show from './show.ts';
import * as stats from './stats.ts';
import * as status from './status.ts';
import * as tickets from './tickets.ts';
import * as tokens from './tokens.ts';
import * as trials from './trials.ts';
import * as work from './work.ts';

/**
 * All that an operator can read or do. The API's routes and its OpenAPI document are made from this.
 * A command imports its operation's own file, so that it loads no other.
 */
export const operations: readonly Operation[] = [
  status.listTickets,
  show.showTicket,
  diff.showDiff,
  work.getPlan,
  work.readLog,
  tickets.stopTicket,
  tickets.retryTicket,
  tickets.approveTicket,
  tickets.replyToTicket,
  requests.createRequest,
  requests.getRequest,
  requests.answerRequest,
  batches.listBatches,
  batches.previewBatch,
  batches.startBatch,
  batches.showBatch,
  batches.stopBatch,
  batches.retryBatch,
  judgements.listTriggers,
  judgements.explainTrigger,
  judgements.reevaluateTrigger,
  judgements.listDecisions,
  policy.getPolicy,
  policy.listPolicyVersions,
  policy.tryOtherPolicy,
  prompts.getPrompts,
  prompts.listPromptRevisions,
  prompts.savePrompt,
  prompts.resetPrompt,
  prompts.restorePrompts,
  stats.showStats,
  trials.startTrial,
  trials.listTrials,
  trials.showTrial,
  trials.stopTrial,
  pausing.pause,
  pausing.resume,
  tokens.listTokens,
  tokens.createToken,
  tokens.revokeToken,
  repositories.listRepositories,
  schedules.listSchedules,
  schedules.showSchedule,
  schedules.runSchedule,
  audit.listAudit,
  memories.listMemories,
  memories.addMemory,
  memories.approveMemory,
  memories.forgetMemory,
];

export const downloads: readonly DownloadOperation[] = [audit.exportAudit];
