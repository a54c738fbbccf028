export { assignment } from './assignment.ts';
export { firing } from './firing.ts';
export { outbox } from './outbox.ts';
export { source } from './source.ts';
export { thread } from './thread.ts';
export { ticket } from './ticket.ts';
