import { fenced } from '../../domain/markdown.ts';
import type { ChatContent } from '../chat/message.ts';
import { handle, withHtmlShown } from '../chat/text.ts';

const signs: Readonly<Record<string, string>> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' };

/** Slack's markup as Markdown. `botId` is the member id by which people mention Steward. */
export function toContent(markup: string, botId: string): Pick<ChatContent, 'text' | 'addressee'> {
  const named = new Set<ChatContent['addressee']>();

  function control(whole: string, target: string, label = ''): string {
    const id = target.slice(1);
    if (target.startsWith('@') || target.startsWith('!subteam^')) {
      named.add(id === botId ? 'steward' : 'others');
      // Only the id, since a namesake must not turn "@Steward stop" into a command.
      return id === botId ? `@${handle}` : `@${id.replace('subteam^', '')}`;
    }
    if (target.startsWith('#')) return `#${label || id}`;
    if (target.startsWith('!')) return label || `@${id}`;
    if (!target.includes(':')) return whole;
    // Slack makes a link of whatever looks like a host, such as README.md.
    const isAsTyped = [target, target.replace(/^\w+:(\/\/)?/, '')].includes(label);
    return isAsTyped || !label ? label || target : `[${label}](${target})`;
  }

  const typed = markup
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, control)
    .replace(/&(?:lt|gt|amp);/g, (entity) => signs[entity] ?? entity);
  const text = withHtmlShown(typed)
    // A quote ends with its line, where in Markdown it would take in the next. After `>>>` it has all the rest.
    .replace(/```[^]*?```|^>>>[^]*|^(>(?:(?!```).)*\n)(?=[^>\n])/gm, (whole, quote?: string) =>
      quote ? `${quote}\n` : whole,
    )
    // A block of code may start and end in the middle of a line.
    .replace(/\n?```\n?([^]*?)```\n?/g, (_, code: string) => `\n${fenced(code)}\n`);
  const addressee = named.has('steward') ? 'steward' : named.has('others') ? 'others' : 'nobody';
  return { text: text.trim(), addressee };
}
