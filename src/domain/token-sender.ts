// A named token of the API as the sender of a message. A program holds it, and may pass on anyone's text.
import type { Actor } from './audit.ts';
import type { Person } from './person.ts';

const prefix = 'token:';

export const tokenActor = (name: string): Actor => ({ who: prefix + name, way: 'api' });

/** Nothing for any other actor. */
export function tokenSender({ who, way }: Actor): Person | undefined {
  if (way !== 'api' || !who.startsWith(prefix)) return undefined;
  return { source: 'operator', id: who, login: who, kind: 'person' };
}

/** The name of the token that this sender is, if it is one. */
export function tokenOf({ source, id }: Person): string | undefined {
  return source === 'operator' && id.startsWith(prefix) ? id.slice(prefix.length) : undefined;
}
