import { LRUCache } from 'lru-cache';
import pTimeout from 'p-timeout';
import type { Person, Standing } from '../../domain/person.ts';
import type { Trigger } from '../../domain/trigger.ts';
import { isPinnedTo } from '../../ledger/logins.ts';
import type { PolicyVersion } from '../../ledger/policies.ts';
import { botNamesOf } from '../../platforms/conventions.ts';
import { machineStanding } from '../../policy/gate.ts';
import type { Policy } from '../../policy/policy.ts';
import type { AppContext } from '../context.ts';

const timeoutMs = 1500;

/** Throws when the person's source cannot say. */
export async function standingOf(
  { sources, ledger }: AppContext,
  person: Person,
  policy: Policy,
): Promise<Standing> {
  if (person.kind !== 'person') return machineStanding(person, botNamesOf(person), policy);
  const source = sources.get(person.source);
  const login = person.login.toLowerCase();
  const isStranger =
    source?.idOf &&
    policy.allow.includes(login) &&
    !(await isPinnedTo(ledger.db, source.name, login, person.id));
  const allow = isStranger ? policy.allow.filter((entry) => entry !== login) : policy.allow;
  return (await source?.allows(person, allow)) ? 'allowed' : 'outsider';
}

/** Who stands behind a trigger. What no one wrote, such as a CI result, counts as a bot's. */
export function senderOf(trigger: Trigger, source: string): Person {
  return trigger.kind === 'message' ? trigger.sender : { source, id: 'ci', login: 'CI', kind: 'bot' };
}

export const personKey = ({ source, kind, id }: Person): string => `${source} ${kind} ${id}`;

export type Lookup = { readonly standing: Standing } | { readonly failure: unknown };

/** Looks many people up at once, and lets no slow answer hold up the others. */
export class Standings {
  readonly #app: AppContext;
  /** A look-up that outlasted its round goes on, and a later round collects it. */
  readonly #late = new LRUCache<string, Promise<Lookup>>({ max: 1000, ttl: 60_000 });

  constructor(app: AppContext) {
    this.#app = app;
  }

  /** By `personKey`. */
  async of(people: readonly Person[], { version, policy }: PolicyVersion): Promise<Map<string, Lookup>> {
    const distinct = new Map(people.map((person) => [personKey(person), person]));
    const found = [...distinct].map(async ([key, person]): Promise<[string, Lookup]> => {
      const slot = `${version} ${key}`;
      const lookup = this.#late.get(slot) ?? this.#lookUp(person, policy);
      const answer = await pTimeout(lookup, { milliseconds: timeoutMs, message: false });
      if (answer) this.#late.delete(slot);
      else this.#late.set(slot, lookup);
      return [key, answer ?? { failure: 'it has not answered yet' }];
    });
    return new Map(await Promise.all(found));
  }

  #lookUp(person: Person, policy: Policy): Promise<Lookup> {
    return standingOf(this.#app, person, policy).then(
      (standing) => ({ standing }),
      (failure: unknown) => ({ failure }),
    );
  }
}
