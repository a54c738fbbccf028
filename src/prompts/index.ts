export { conversationPage, conversationText, pageCount } from './conversations.ts';
export { steeringPrompt } from './inputs.ts';
export { isPartName, type PartName, partNames, partText } from './parts.ts';
export { openTicketsText, routerPrompt } from './router.ts';
export { triggerText } from './triggers.ts';
export { instructionsDigest, workerPrompts } from './worker.ts';
