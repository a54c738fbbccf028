import type { Strength } from '../../domain/mandate.ts';
import type { Standing } from '../../domain/person.ts';
import type { Repository } from '../../domain/repository.ts';
import type { Message } from '../../domain/trigger.ts';
import { policyInForce } from '../../ledger/policies.ts';
import { sourceName as operator } from '../../platforms/operator/index.ts';
import { openToChat } from '../../policy/chat-access.ts';
import { policyIn } from '../../policy/file-policy.ts';
import { classifyCandidate, gate } from '../../policy/gate.ts';
import type { AppContext } from '../context.ts';
import { lookUpStanding } from './standings.ts';

/** Those that the message's chat may ask about. The operator may ask about any. */
export function openRepositories({ repositories, chatAccess }: AppContext, message: Message): Repository[] {
  const served = repositories.served();
  return message.sender.source === operator ? served : openToChat(served, message, chatAccess);
}

export interface AdmittingRepository extends Repository {
  readonly standing: Standing;
  readonly strength: Strength;
}

/** Of those, the ones whose own gate admits the message. Throws when its source cannot say who the sender is. */
export async function admittingRepositories(
  app: AppContext,
  message: Message,
  { returned = false } = {},
): Promise<AdmittingRepository[]> {
  const file = (await policyInForce(app.ledger.db)).policy;
  const standings = new Map<string, Standing>();
  const admitting: AdmittingRepository[] = [];
  for (const repository of openRepositories(app, message)) {
    const policy = policyIn(file, repository);
    const listed = JSON.stringify([policy.allow, policy.bots]);
    const standing = standings.get(listed) ?? (await lookUpStanding(app, message.sender, policy));
    standings.set(listed, standing);
    const candidate = classifyCandidate(message, standing, returned);
    const strength = candidate && gate(candidate, standing, policy).strength;
    if (strength) admitting.push({ ...repository, standing, strength });
  }
  return admitting;
}
