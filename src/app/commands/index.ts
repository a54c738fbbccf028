// What the operator does through the CLI and the panel. Commands in a thread are in app/triage/run-command.ts.
export { ask, reply } from './ask.ts';
export type { Operator } from './operator.ts';
export { pause, resume } from './pause.ts';
export { resetPrompt, restorePrompts, savePrompt } from './prompts.ts';
export { reevaluate } from './reevaluate.ts';
export { approveTicket, retryTicket, stopTicket } from './tickets.ts';
