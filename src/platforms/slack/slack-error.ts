import { ChatError } from '../chat/chat-error.ts';
import type { SourceFault } from '../source-error.ts';

export const codes = {
  badToken: [
    'invalid_auth',
    'not_authed',
    'token_revoked',
    'token_expired',
    'account_inactive',
    'not_allowed_token_type',
  ],
  rateLimited: ['ratelimited', 'rate_limited'],
  /** Slack says that part of such a call may have been carried out. */
  unclear: ['internal_error', 'fatal_error', 'request_timeout', 'service_unavailable'],
  deleted: ['thread_not_found', 'message_not_found'],
  closed: [
    'is_archived',
    'cannot_reply_to_message',
    'restricted_action_thread_locked',
    'restricted_action_non_threadable_channel',
  ],
  badContent: ['msg_too_long', 'msg_blocks_too_long', 'no_text', 'invalid_blocks', 'metadata_too_large'],
  noMoreEdits: ['cant_update_message', 'edit_window_closed'],
  notInChannel: ['not_in_channel', 'channel_not_found'],
  /** What stands at `slack.apiUrl` may pass only some methods on. */
  notOffered: ['unknown_method'],
};

export interface SlackRefusal {
  readonly code: string;
  /** The variable that the call's token came from. */
  readonly variable: string;
  /** The scope that is lacking, if that is why. */
  readonly needed?: string | undefined;
  /** How long a rate limit lasts. */
  readonly seconds?: number | undefined;
}

export function errorFor(doing: string, refusal: SlackRefusal): ChatError {
  return new ChatError(
    `Could not ${doing}: ${refusal.code}.${fixFor(refusal)}`,
    toFault(refusal),
    refusal.code,
  );
}

function toFault({ code, seconds = 30 }: SlackRefusal): SourceFault {
  if (codes.rateLimited.includes(code)) return { kind: 'rateLimited', wait: seconds * 1000 };
  if (codes.unclear.includes(code) || /^HTTP (5|408)/.test(code)) return { kind: 'unclear' };
  return {
    kind: [...codes.deleted, ...codes.closed, ...codes.badContent].includes(code) ? 'gone' : 'refused',
  };
}

function fixFor({ code, variable, needed }: SlackRefusal): string {
  if (codes.badToken.includes(code))
    return ` Check ${variable}, which is ${tokenKinds[variable] ?? ''}, then restart.`;
  if (codes.notInChannel.includes(code)) return ' Invite the bot to that channel.';
  if (code !== 'missing_scope') return '';
  return ` Give the app ${needed ? `the scope ${needed}` : 'the scopes of its manifest'}, and install it again.`;
}

export const tokenKinds: Readonly<Record<string, string>> = {
  SLACK_BOT_TOKEN: "the app's bot token (xoxb-…)",
  SLACK_APP_TOKEN: 'an app-level token (xapp-…) with connections:write',
};
