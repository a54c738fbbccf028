import { z } from 'zod';
import { fenced } from '../../domain/markdown.ts';
import type { Message } from '../../domain/trigger.ts';
import type { ChatContent } from '../chat/message.ts';
import { handle, unread, withHtmlShown } from '../chat/text.ts';
import type { Bot } from './api.ts';

export interface Mention {
  /** What stands for it in the content, such as `@_user_1`. */
  readonly key: string;
  readonly id: string;
  readonly name: string;
}

const optional = z.string().default('');
const element = z.object({
  tag: z.string(),
  text: optional,
  href: optional,
  language: optional,
  user_id: optional,
  user_name: optional,
  emoji_type: optional,
  image_key: optional,
});
const barePost = z.object({ title: z.string().nullish(), content: z.array(z.array(element)) });
const localisedPost = z.record(z.string(), barePost).transform((byLocale) => Object.values(byLocale)[0]);
const post = z.union([barePost, localisedPost]);
const plain = z.object({ text: z.string() });
const image = z.object({ image_key: optional });

/** A message's content as Markdown. Throws when it is not what its type says. */
export function toContent(type: string, json: string, mentions: readonly Mention[], bot: Bot): ChatContent {
  const named = new Set<Message['addressee']>();
  const byReference = new Map(mentions.flatMap((one) => [[one.key, one] as const, [one.id, one] as const]));

  function mention(reference: string, fallback: string): string | undefined {
    if (reference === '@_all' || reference === 'all') return '@all';
    const found = byReference.get(reference);
    if (!found && !fallback) return undefined;
    const { id, name } = found ?? { id: reference, name: fallback };
    const isBot = id === bot.openId || id === bot.appId;
    named.add(isBot ? 'steward' : 'others');
    if (isBot) return `@${handle}`;
    // A namesake must not turn "@Steward stop" into a command.
    return name.toLowerCase().includes(handle) ? `@${id}` : `@${name}`;
  }

  function inline({ tag, text, href, language, ...rest }: z.output<typeof element>): string {
    if (tag === 'at') return `${mention(rest.user_id, rest.user_name || rest.user_id) ?? ''} `;
    if (tag === 'a') return !text || text === href ? href : `[${text}](${href})`;
    if (tag === 'code_block') return fenced(text, language.toLowerCase().replace(/[^\w+#-]/g, ''));
    if (tag === 'emotion') return `:${rest.emoji_type}:`;
    if (tag === 'hr') return '***';
    if (tag === 'img') return picture(rest.image_key);
    if (tag === 'text') return withHtmlShown(text);
    return tag === 'md' ? text : unread(tag);
  }

  function line(elements: z.output<typeof element>[]): string {
    const spaced = elements.map((one, index) =>
      elements[index - 1]?.tag === 'at' && one.tag === 'text' ? one.text.replace(/^ /, '') : inline(one),
    );
    return spaced.join('').trimEnd();
  }

  let text = unread(type);
  if (type === 'text') {
    const written = plain.parse(JSON.parse(json)).text;
    text = withHtmlShown(written).replace(/@_(?:user_\d+|all\b)/g, (key) => mention(key, '') ?? key);
  } else if (type === 'image') {
    text = picture(image.parse(JSON.parse(json)).image_key);
  } else if (type === 'post') {
    const { title, content = [] } = post.parse(JSON.parse(json)) ?? {};
    text = [title, content.map(line).join('\n')].filter(Boolean).join('\n\n');
  }
  const addressee = named.has('steward') ? 'steward' : named.has('others') ? 'others' : 'nobody';
  return { text: text.trim(), addressee };
}

export const imageKeyAt = (address: string): string | undefined =>
  /^feishu-image:([\w-]{1,200})$/.exec(address)?.[1];

function picture(key: string): string {
  const address = `feishu-image:${key}`;
  return imageKeyAt(address) ? `![](${address})` : unread('image');
}
