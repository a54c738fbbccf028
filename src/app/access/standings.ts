import { LRUCache } from 'lru-cache';
import pTimeout from 'p-timeout';
import type { Person, Standing } from '../../domain/person.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Trigger } from '../../domain/trigger.ts';
import { isPinnedTo } from '../../ledger/logins.ts';
import type { PolicyVersion } from '../../ledger/policies.ts';
import { botNameVariants, conventionsForSource, sourceConventions } from '../../platforms/conventions.ts';
import { sourceName as operator } from '../../platforms/operator/index.ts';
import { machineStanding } from '../../policy/gate.ts';
import type { Policy } from '../../policy/policy.ts';
import type { AppContext } from '../context.ts';

const timeoutMs = 1500;

/** Throws when the person's source cannot say. */
export async function lookUpStanding(
  { sources, ledger }: AppContext,
  person: Person,
  policy: Policy,
): Promise<Standing> {
  if (person.kind !== 'person') return machineStanding(person, botNameVariants(person), policy);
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
export function triggerSender(trigger: Trigger, source: string): Person {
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

  /** By `personKey`. What someone may do in one repository says nothing of another. */
  async of(
    people: readonly Person[],
    repository: RepositoryKey | undefined,
    { version, policy }: PolicyVersion,
  ): Promise<Map<string, Lookup>> {
    const distinct = new Map(people.map((person) => [personKey(person), person]));
    const found = [...distinct].map(async ([key, person]): Promise<[string, Lookup]> => {
      const slot = `${version} ${repository ?? ''} ${key}`;
      const lookup = this.#late.get(slot) ?? this.#lookUp(person, repository, policy);
      const answer = await pTimeout(lookup, { milliseconds: timeoutMs, message: false });
      if (answer) this.#late.delete(slot);
      else this.#late.set(slot, lookup);
      return [key, answer ?? { failure: 'it has not answered yet' }];
    });
    return new Map(await Promise.all(found));
  }

  #lookUp(person: Person, repository: RepositoryKey | undefined, policy: Policy): Promise<Lookup> {
    const context = repository ? this.#app.repositories.of(repository) : this.#app;
    return lookUpStanding(context, person, policy).then(
      (standing) => ({ standing }),
      (failure: unknown) => ({ failure }),
    );
  }
}

/** The standing that was recorded for a sender, and the policy that gave it. */
export interface Recorded {
  readonly standing: Standing | null;
  readonly policy: Policy | undefined;
}

/** The entries of an allow list whose members only a source knows, such as teams. */
export const groupsInPolicy = ({ allow }: Policy): string[] => [
  ...new Set(sourceConventions.flatMap((source) => source.groupsIn?.(allow) ?? [])),
];

/** A sender's standing under a policy, from the record alone. Nothing where only their source could tell. */
export function standingUnder(policy: Policy, sender: Person, then: Recorded): Standing | undefined {
  if (sender.kind !== 'person') return machineStanding(sender, botNameVariants(sender), policy);
  if (sender.source === operator) return 'allowed';
  const source = conventionsForSource(sender.source);
  if (!source?.groupsIn) {
    return then.policy?.allow.join() === policy.allow.join() ? (then.standing ?? undefined) : undefined;
  }
  const login = sender.login.toLowerCase();
  if (policy.allow.includes(login)) return 'allowed';
  const groups = source.groupsIn(policy.allow);
  if (groups.length === 0) return 'outsider';
  if (!then.policy || then.policy.allow.includes(login)) return undefined;
  const earlier = source.groupsIn(then.policy.allow);
  if (then.standing === 'allowed' && earlier.every((group) => groups.includes(group))) return 'allowed';
  if (then.standing === 'outsider' && groups.every((group) => earlier.includes(group))) return 'outsider';
  return undefined;
}

/** Whether the sender's source may have to be asked for their standing. */
export function needsLookup(policy: Policy, sender: Person): boolean {
  if (sender.kind !== 'person') return false;
  return (
    groupsInPolicy(policy).length > 0 || !standingUnder(policy, sender, { standing: null, policy: undefined })
  );
}
