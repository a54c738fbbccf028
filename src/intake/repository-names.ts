// Reads which repository a chat's message is about.
import { forgeOf, type Repository, withoutForge } from '../domain/repository.ts';
import { isHandle } from './mentions.ts';

type Named = Pick<Repository, 'forge' | 'name' | 'formerNames'>;

/** Those whose `owner/name` the text has, by itself, in a link or in a reference such as `acme/docs#12`. */
export function repositoriesIn<Known extends Named>(text: string, known: readonly Known[]): Known[] {
  const written = new Set<string>();
  for (const word of text.toLowerCase().split(/[^\w./:-]+/)) {
    const forge = forgeOf(word);
    const parts = withoutForge(word).split(/[/:]/).map(withoutEnding);
    for (let at = 1; at < parts.length; at++) written.add(`${forge ?? ''}:${parts[at - 1]}/${parts[at]}`);
  }
  return known.filter(({ forge, name, formerNames }) =>
    [name, ...formerNames].some((each) => written.has(`:${each}`) || written.has(`${forge}:${each}`)),
  );
}

/** Those that one word names: in full, or without their owner. */
export function repositoriesCalled<Known extends Named>(word: string, known: readonly Known[]): Known[] {
  if (word.includes('/')) return repositoriesIn(word, known);
  const wanted = `/${withoutEnding(word.toLowerCase().replace(/[^\w.-]/g, ''))}`;
  return known.filter(({ name }) => name.endsWith(wanted));
}

/** What a message says beside its mention and a "please", if that is one word. */
export function soleWord(text: string, handles: readonly string[]): string | undefined {
  const [word, ...more] = text
    .toLowerCase()
    .split(/[\s,;!?，。；！？]+/)
    .filter((each) => !/^(?:|in|please\.?)$/.test(each))
    .filter((each) => !(each.startsWith('@') && isHandle(each.slice(1), handles)));
  return more.length === 0 && word && /\w/.test(word) ? word : undefined;
}

/** A sentence's full stop, and the end of a clone's address. */
const withoutEnding = (part: string): string => part.replace(/(?:\.git)?\.{0,3}$/, '');
