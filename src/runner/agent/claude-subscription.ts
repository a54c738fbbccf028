import { SetupError } from '../../domain/setup-error.ts';

/** Anthropic's terms bar other products from storing or passing on the credentials of a Claude.ai account. */
export function subscriptionRefusal(removal: string): SetupError {
  return new SetupError(
    'settings',
    "Anthropic's terms do not let Steward use a Claude subscription's credentials. " +
      `Remove ${removal}, set ANTHROPIC_API_KEY to a key from the Claude Console, and list it under agent.env.`,
  );
}
