import type { Standing } from '../domain/person.ts';
import type { CiResult, InlineComment, Message, Trigger } from '../domain/trigger.ts';
import { paragraphs } from './layout.ts';
import { cleaned, fairShare, literal, messageLimit, output, quoted } from './quoting.ts';

const logsLimit = 60_000;
/** About what the line that introduces an inline comment or a failure takes. */
const labelSize = 150;

const standings: Record<Standing, string> = {
  allowed: 'an allowed person',
  outsider: 'an outsider, not on the allow list',
  bot: 'a listed bot',
  nobody: 'an unlisted bot or a deleted account',
};

const verdicts = {
  approved: 'Approving review',
  changesRequested: 'Review requesting changes',
  commented: 'Review',
};

/** The visible text of a request, with a review's inline comments or CI's failures. */
export function triggerText(trigger: Trigger): string {
  if (trigger.kind === 'message') return messageText(trigger, messageLimit, cleaned);
  return paragraphs(happening(trigger), trigger.kind === 'ci' ? failures(trigger, logsLimit) : '');
}

/** A trigger under the host's own line, which says what it is and who sent it. */
export function markedTrigger(trigger: Trigger, standing: Standing, limit: number): string {
  const where = `on ${literal(trigger.thread)} at ${trigger.at}, ${literal(trigger.url)}`;
  if (trigger.kind !== 'message') {
    const logs = trigger.kind === 'ci' ? failures(trigger, Math.min(limit, logsLimit)) : '';
    return paragraphs(`Event ${literal(trigger.id)} ${where}: ${happening(trigger)}`, logs);
  }
  const what = trigger.review ? verdicts[trigger.review.verdict] : 'Message';
  const sender = `${literal(trigger.sender.login)} (${standings[standing]})`;
  const line = `${what} ${literal(trigger.id)} from ${sender} ${where}:`;
  return paragraphs(line, messageText(trigger, limit, quoted));
}

/** The limit that `markedTrigger` needs to give all of it. */
export function sizeOf(trigger: Trigger): number {
  if (trigger.kind === 'ci') return labelledSize(trigger.failures.map(({ log }) => log));
  if (trigger.kind !== 'message') return 0;
  return trigger.text.length + labelledSize((trigger.review?.comments ?? []).map(({ text }) => text));
}

const labelledSize = (texts: readonly string[]): number =>
  texts.reduce((sum, text) => sum + labelSize + text.length, 0);

function messageText({ text, review }: Message, limit: number, show: typeof quoted): string {
  const all = review?.comments ?? [];
  const comments = all.slice(0, Math.floor(limit / labelSize));
  const lengths = [text.length, ...comments.map((comment) => comment.text.length)];
  const share = fairShare(lengths, limit);
  return paragraphs(
    text.trim() === '' ? '' : show(text, share),
    ...comments.map((comment) => inlineComment(comment, share)),
    all.length > comments.length ? `[${all.length - comments.length} more inline comments left out]` : '',
  );
}

function inlineComment({ id, path, line, text }: InlineComment, limit: number): string {
  const place = literal(line === null ? path : `${path}:${line}`);
  return `Inline comment ${literal(id)} on ${place}:\n${quoted(text, limit)}`;
}

function failures({ failures: all }: CiResult, limit: number): string {
  const shown = all.slice(0, Math.floor(limit / labelSize));
  const lengths = shown.map(({ log }) => log.length);
  const share = fairShare(lengths, limit);
  return paragraphs(
    ...shown.map(
      ({ name, url, log }) => `Job ${literal(name)} failed, ${literal(url)}:\n${output(log, share)}`,
    ),
    all.length > shown.length ? `[${all.length - shown.length} more failed jobs left out]` : '',
  );
}

function happening(trigger: Exclude<Trigger, Message>): string {
  switch (trigger.kind) {
    case 'ci': {
      const branch = trigger.onDefaultBranch ? ' of the default branch' : '';
      return `CI ${trigger.failures.length > 0 ? 'failed' : 'passed'} on commit ${trigger.commit}${branch}.`;
    }
    case 'conflict':
      return `The pull request has a merge conflict with its base, at commit ${trigger.head}.`;
    case 'pull':
      return `The pull request is ${trigger.state}, at commit ${trigger.head}.`;
    case 'thread':
      return `The thread was ${trigger.change}.`;
  }
}
