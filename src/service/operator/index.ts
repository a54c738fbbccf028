export { ask, reply } from './asking.ts';
export type { Operator } from './operator.ts';
export { pause, resume } from './pausing.ts';
export { resetPrompt, restorePrompts, savePrompt } from './prompts.ts';
export { reevaluate } from './reevaluating.ts';
export { retryTicket, stopTicket } from './tickets.ts';
