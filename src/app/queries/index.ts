export { countBacklog, lastReads } from '../../ledger/totals.ts';
export { allTimeUsage, usageToday } from '../../ledger/usage.ts';
export { allOutages } from '../../ledger/outages.ts';
export { type Chain, queryChain } from './chain.ts';
export { queryDecisions, type DecisionView, explain, type Explanation } from './decisions.ts';
export { ticketNamed } from './find-by-name.ts';
export type { Page, PageRequest } from './paging.ts';
export { policyAsSettings, policyVersions, type PolicyView } from './policies.ts';
export { type Difference, tryPolicy } from './policy-trial.ts';
export { allProblems } from './status.ts';
export { changedLines, promptChanges } from './prompts.ts';
export { partNamed, promptRevisions, queryPrompts, type PromptsView, type RevisionView } from './prompts.ts';
export { Refusal } from './refusal.ts';
export { repliesOn, type ReplyView } from './replies.ts';
export { type RepositoryFilter, repositoryFilter } from './repositories.ts';
export { outcomeCounts } from '../../ledger/ticket-counts.ts';
export { type RunnerView, slotsInWords, type SlotUse, querySlotUse } from './slots.ts';
export { type ServiceStatus, queryStatus } from './status.ts';
export {
  asListed,
  endedTickets,
  openStages,
  openTickets,
  longestSearch,
  outcomes,
  stageCounts,
  queryTickets,
  ticketSummary,
  type TicketSummary,
} from './tickets.ts';
export { pieceSize, readTranscript, type TranscriptEntry, type TranscriptPiece } from './transcript.ts';
export { queryTriggers, type TriggerView } from './triggers.ts';
