// A chat may show a command as a button. A press is that command, given by whoever pressed.
import type { ReplyKind } from './receipt.ts';

export const buttonCommands = ['approve', 'retry', 'stop'] as const;

export interface Button {
  readonly command: (typeof buttonCommands)[number];
  readonly ticket: string;
}

const commandsUnder: Partial<Record<ReplyKind, readonly Button['command'][]>> = {
  acknowledgement: ['stop'],
  approval: ['approve', 'stop'],
  blocked: ['retry', 'stop'],
  failed: ['retry', 'stop'],
};

export const buttonsUnder = (kind: ReplyKind, ticket: string | null): Button[] =>
  ticket === null ? [] : (commandsUnder[kind] ?? []).map((command) => ({ command, ticket }));
