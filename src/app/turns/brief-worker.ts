import { steeringInputs } from '../../domain/inbox.ts';
import { distinctPictures, type Picture } from '../../domain/picture.ts';
import { isStewards, openPull } from '../../domain/pulls.ts';
import { isReply } from '../../domain/receipt.ts';
import type { Input, Ticket } from '../../domain/ticket.ts';
import { apply } from '../../ledger/apply-event.ts';
import type { Db } from '../../ledger/database.ts';
import { isPaused } from '../../ledger/facts.ts';
import { newestPrompts } from '../../ledger/prompts.ts';
import { newestReceipts } from '../../ledger/receipts.ts';
import { currentTicket, heardBy, readMandates } from '../../ledger/tickets.ts';
import { readTrigger } from '../../ledger/triggers.ts';
import { allowedCapabilities } from '../../policy/capabilities.ts';
import type { Offered, WorkerFacts } from '../../prompts/facts.ts';
import { instructionsDigest, steeringPrompt, workerPrompts } from '../../prompts/index.ts';
import { repeatsMandate } from '../../prompts/worker.ts';
import type { Brief, Steering, TurnId } from '../../runner/control-api.ts';
import { applyPlanRule } from '../access/plan-rule.ts';
import type { RepositoryContext } from '../context.ts';
import { settingsMeanwhile } from '../effective-settings.ts';
import { forgottenSince, memoriesForWorker } from '../memory/for-models.ts';
import { picturesOfTrigger } from '../pictures.ts';
import { admitTurn } from '../scheduling/turn-gate.ts';

const earlierShown = 20;

/** Claims the turn, and gives what the worker is to be told. */
export async function beginTurn(
  repo: RepositoryContext,
  { ticket: id, epoch }: TurnId,
): Promise<Brief | undefined> {
  const { ledger } = repo;
  const { revision: promptRevision, parts } = await newestPrompts(ledger.db);
  const memories = await memoriesForWorker(ledger.db, repo.key);
  const had = memories.length > 0 && { memories: memories.map((memory) => memory.id) };
  const ticket = await ledger.transact(async (tx) => {
    if ((await currentTicket(tx, id)).epoch !== epoch || (await isPaused(tx.db))) return undefined;
    if (!(await admitTurn(tx, id))) return undefined;
    await applyPlanRule(tx, id, (await repo.policy(tx.db)).policy);
    const instructions = instructionsDigest(parts);
    const began = await apply(tx, id, undefined, {
      kind: 'turnBegan',
      epoch,
      instructions,
      promptRevision,
      ...had,
    });
    return began.refusal === undefined ? began.ticket : undefined;
  });
  if (!ticket?.turn) return undefined;

  const { inputs } = ticket.turn;
  const offered = new Set(inputs);
  const mandates = await readMandates(ledger.db, id);
  const news = await offering(
    ledger.db,
    ticket.inbox.filter((input) => offered.has(input.id)),
  );
  const { policy, workspace } = await settingsMeanwhile(repo);
  const { fresh, resumed } = workerPrompts(parts, {
    repository: repo.forge.repository,
    ticket,
    mandates,
    limits: policy.limits,
    check: workspace.check,
    toolCapabilities: allowedCapabilities(
      (await repo.policy(ledger.db)).policy,
      repo.forge,
      repo.budgets,
    ).filter(({ tool }) => tool),
    workflowFiles: repo.forge.workflowFiles,
    pullTemplate: await pullTemplateFor(repo, ticket),
    memories,
    forgotten: await forgottenSince(ledger.db, ticket, memories),
    inputs: news,
    notes: ticket.notes,
    earlier: ticket.turns > 1 ? await earlier(ledger.db, ticket) : [],
  });
  const pictures = picturesAmong(news, mandates.at(-1)?.pictures);
  const unseen = repeatsMandate({ ticket, notes: ticket.notes }) ? pictures : picturesAmong(news);
  return {
    prompt: fresh,
    pictures,
    inputs,
    ...(ticket.session && { resume: { session: ticket.session.id, prompt: resumed, pictures: unseen } }),
  };
}

/** The turn has begun, so it does without one that cannot be read. */
async function pullTemplateFor(
  { mirror, forge }: RepositoryContext,
  ticket: Ticket,
): Promise<string | undefined> {
  const pull = openPull(ticket);
  try {
    return pull && !isStewards(pull) ? undefined : await mirror.pullTemplate(forge.templateFolders);
  } catch {
    return undefined;
  }
}

export async function steering(
  { ledger }: RepositoryContext,
  { ticket: id, epoch }: TurnId,
): Promise<Steering | undefined> {
  const added = await ledger.transact(async (tx) => {
    const waiting = steeringInputs(await currentTicket(tx, id));
    if (waiting.length === 0) return [];
    return (await apply(tx, id, undefined, { kind: 'steered', epoch })).refusal === undefined ? waiting : [];
  });
  if (added.length === 0) return undefined;
  const news = await offering(ledger.db, added);
  return { prompt: steeringPrompt(news), pictures: picturesAmong(news), inputs: added.map(({ id }) => id) };
}

/** What only gives context comes last, so that a bystander's pictures push out no one's. */
function picturesAmong(news: readonly Offered[], ofMandate: readonly Picture[] = []): Picture[] {
  const of = (role: Offered['role']): Picture[] =>
    news.flatMap((input) =>
      input.role === role && input.standing !== 'nobody' ? picturesOfTrigger(input.trigger) : [],
    );
  return distinctPictures([...of('held'), ...ofMandate, ...of('context')]);
}

function offering(db: Db, inputs: readonly Input[]): Promise<Offered[]> {
  return Promise.all(
    inputs.map(async ({ id, role }) => {
      const { body: trigger, standing } = await readTrigger(db, id);
      return { role, trigger, standing: standing ?? 'nobody' };
    }),
  );
}

/** The messages that it has read and its own replies, for a session that knows nothing of them. */
async function earlier(db: Db, ticket: Ticket): Promise<WorkerFacts['earlier']> {
  const unread = new Set(ticket.inbox.map((input) => input.id));
  const heard = (await heardBy(db, ticket.id, earlierShown))
    .filter(({ event: { trigger } }) => trigger.kind === 'message' && !unread.has(trigger.id))
    .map(({ at, event: { trigger, standing } }) => ({
      at,
      heard: { role: 'context', trigger, standing } as const,
    }));
  const said = (await newestReceipts(db, 'ticket', ticket.id, earlierShown)).flatMap(({ at, body }) =>
    isReply(body.content) ? [{ at, said: body.content }] : [],
  );
  return [...heard.reverse(), ...said].sort((a, b) => a.at - b.at).slice(-earlierShown);
}
