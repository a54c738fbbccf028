import type { Message } from '../domain/trigger.ts';
import { proseOf } from './prose.ts';

/** Whom a message speaks to. Only a mention in prose counts, and only of the whole name. */
export function addresseeOf(text: string, handles: readonly string[]): Message['addressee'] {
  if (!text.includes('@')) return 'nobody';
  const names = namesMentioned(proseOf(text));
  if (names.some((name) => isHandle(name, handles))) return 'steward';
  return names.length > 0 ? 'others' : 'nobody';
}

export function isHandle(name: string, handles: readonly string[]): boolean {
  return handles.some((handle) => handle.toLowerCase() === name.toLowerCase());
}

const mention = /(?<![\w@/`])(_{0,3})@([a-z\d][\w-]*(?:[./][\w-]+)*)/gi;

/** A team (`org/name`) is someone else; a domain (`name.example`) is nobody. */
function namesMentioned(prose: string): string[] {
  return [...prose.matchAll(mention)]
    .map(([, emphasis, name = '']) => (emphasis ? name.replace(/_{1,3}$/, '') : name))
    .filter((name) => !name.includes('.'));
}
