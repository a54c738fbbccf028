// A token of the API as the sender of a message. A program holds it, and may pass on anyone's text.
import type { Actor } from './audit.ts';
import type { Person } from './person.ts';

const prefix = 'token:';
/** No named token can be called so. */
const ofThePanel = `${prefix}(panel)`;

export const tokenActor = (name: string): Actor => ({ who: prefix + name, way: 'api' });

/** Nothing for whoever acts by another way than the API. */
export function tokenSender({ who, way }: Actor): Person | undefined {
  if (way !== 'api') return undefined;
  return { source: 'operator', id: who.startsWith(prefix) ? who : ofThePanel, login: who, kind: 'person' };
}

/** The name of the token that this sender is, if it is one. */
export function senderTokenName({ source, id }: Person): string | undefined {
  return source === 'operator' && id.startsWith(prefix) ? id.slice(prefix.length) : undefined;
}

/** Its text is data: it holds no command, and prompts say where it came from. */
export const isToken = (sender: Person): boolean => senderTokenName(sender) !== undefined;
