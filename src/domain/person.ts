/** Someone on a source. Ids are the source's own and never change; logins can. */
export interface Person {
  readonly source: string;
  readonly id: string;
  readonly login: string;
  readonly kind: 'person' | 'bot' | 'deleted';
}

/** What the policy makes of a sender. A `bot` is a listed one; `nobody` is any other bot or a deleted account. */
export type Standing = 'allowed' | 'outsider' | 'bot' | 'nobody';

/** Identities of different sources are never equated, and no deleted account is anyone. */
export function samePerson(a: Person, b: Person): boolean {
  return a.kind !== 'deleted' && a.source === b.source && a.id === b.id;
}
