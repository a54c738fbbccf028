import ms from 'ms';
import { ChatError } from '../chat/chat-error.ts';
import type { SourceFault } from '../source-error.ts';

export const codes = {
  badToken: [99991661, 99991663],
  rateLimited: [99991400, 230020, 11232],
  quotaSpent: [99991403],
  stillSending: [230049],
  recalled: [230011, 230110],
  targetGone: [230019, 230050, 230111, 232009],
  badContent: [230001, 230022, 230025, 230028, 230054, 230099],
  noTopics: [230071, 230072],
  /** Of an edit: the message has had its 20, or is too old. */
  noMoreEdits: [230072, 230075],
  notInChat: [230002, 232011],
  noPermission: [230006, 230027, 99991672],
};

export interface FeishuRefusal {
  readonly status: number;
  readonly code: number;
  readonly words: string;
  /** Seconds to wait, if it is a rate limit. */
  readonly reset: number;
}

export function errorFor(doing: string, refusal: FeishuRefusal): ChatError {
  const { status, code, words } = refusal;
  const said = code > 0 ? `${words} (code ${code})` : `HTTP ${status}`;
  return new ChatError(`Could not ${doing} on Feishu: ${said}.${fixFor(code)}`, toFault(refusal), code);
}

/** The quota lasts to the end of the month, but an administrator can raise it at any time. */
const quotaWait = ms('1h');

function toFault({ status, code, reset }: FeishuRefusal): SourceFault {
  if (codes.quotaSpent.includes(code)) return { kind: 'rateLimited', wait: quotaWait };
  if (status === 429 || codes.rateLimited.includes(code)) return { kind: 'rateLimited', wait: reset * 1000 };
  if (status >= 500 || status === 408 || codes.stillSending.includes(code)) return { kind: 'unclear' };
  const isGone = [...codes.recalled, ...codes.targetGone, ...codes.badContent].includes(code);
  return { kind: isGone ? 'gone' : 'refused' };
}

function fixFor(code: number): string {
  if (codes.quotaSpent.includes(code)) {
    const fix = 'Ask your Feishu administrator to raise it, or wait for the next month.';
    return ` Your organisation's monthly quota of API calls is used up. ${fix} Steward tries again each hour.`;
  }
  if (codes.notInChat.includes(code)) return ' Add the bot to that chat.';
  if (!codes.noPermission.includes(code)) return '';
  return ' Give the app its bot and the permissions in docs/feishu.md, then publish a new version.';
}
