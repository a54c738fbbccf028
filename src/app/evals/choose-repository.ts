// Finds the repository of a message from a chat or the operator. Nothing of any repository is read until then.
import { messageOf } from '../../domain/message-of.ts';
import * as words from '../../domain/reply-templates.ts';
import { labelRepositories, type Repository, type RepositoryKey } from '../../domain/repository.ts';
import type { Message } from '../../domain/trigger.ts';
import { ticketsNamed } from '../../intake/commands.ts';
import { repositoriesCalled, repositoriesIn, soleWord } from '../../intake/repository-names.ts';
import { type EvalRow, readEval, updateEval } from '../../ledger/evals.ts';
import { addReply } from '../../ledger/receipts.ts';
import { policyOnThread, threadRepository } from '../../ledger/thread-repositories.ts';
import { findTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { readTrigger, treatedSince, treatTrigger, type TriggerRow } from '../../ledger/triggers.ts';
import { forgottenRepository } from '../../ledger/unrecorded.ts';
import { sourceName as operator } from '../../platforms/operator/index.ts';
import type { Decision, Proposal } from '../../policy/decision.ts';
import { choicePrompt } from '../../prompts/repository-choice.ts';
import {
  admittingRepositories,
  type AdmittingRepository,
  openRepositories,
} from '../access/open-repositories.ts';
import { type AppContext, sourceFor, type ThreadContext } from '../context.ts';
import { faultOf } from '../failures.ts';
import { replyAddress } from '../triage/run-command.ts';
import { conversationAt } from './read-conversation.ts';
import { isWithdrawn, setAside, withdrawn } from './set-aside.ts';
import { notYours, tryRouter } from './try-router.ts';

interface Placing {
  readonly chat: ThreadContext;
  readonly eval: EvalRow;
  readonly row: TriggerRow;
  readonly message: Message;
}

/** What is left to do once all is read: it may call the router, and throws while another try is owed. */
type Choice = (cancelled: AbortSignal) => Promise<unknown>;

/** Reads what the choice needs. Making it gives the Eval its repository, ends it, or has it wait for an answer. */
export async function prepareChoice(app: AppContext, evalRow: EvalRow): Promise<Choice> {
  const { ledger } = app;
  const row = await readTrigger(ledger.db, evalRow.trigger);
  const { body: message, thread } = row;
  if (message.kind !== 'message') throw new Error(`${row.id} is no message, and has no repository.`);
  const chat = { ...app, policy: (db = ledger.db) => policyOnThread(db, thread) };
  const placing = { chat, eval: evalRow, row, message };
  const choose = ({ key }: Repository): Choice => {
    return () => ledger.transact((tx) => updateEval(tx, evalRow.id, { repository: key }));
  };

  const open = openRepositories(app, message);
  const known =
    evalRow.repository ??
    (await threadRepository(ledger.db, thread)) ??
    (await forgottenRepository(ledger.db, thread));
  const only = app.repositories.served().length === 1 ? open[0]?.key : undefined;
  const given = open.find(({ key }) => key === (known ?? only));
  if (given) return choose(given);

  if (await isWithdrawn(chat, message))
    return () => ledger.transact((tx) => setAside(chat, tx, evalRow, withdrawn));
  const returned = evalRow.purpose === 'returned';
  const admitting = known ? [] : await admittingRepositories(app, message, { returned });
  const [first, ...others] = admitting;
  if (!first) return () => ledger.transact((tx) => turnAway(tx, placing, known));
  const [named, ...alsoNamed] = others.length === 0 ? admitting : await namedBy(placing, admitting);
  if (named && alsoNamed.length === 0) return choose(named);
  return prepareQuestion(placing, admitting, admitting.find(isExplicit) ?? first).catch(
    (error: unknown): Choice => {
      if (faultOf(error).kind !== 'gone') throw error;
      const reason = app.redact(`Its thread cannot be read: ${messageOf(error)}`);
      return () => ledger.transact((tx) => setAside(chat, tx, evalRow, reason));
    },
  );
}

const isExplicit = ({ strength }: AdmittingRepository): boolean => strength === 'explicit';

/** By the thread's latest message if that is only a name, or else by the names and the tickets in the message itself. */
async function namedBy({ chat, row, message }: Placing, among: readonly Repository[]): Promise<Repository[]> {
  const { db } = chat.ledger;
  const { handles } = sourceFor(chat, row.thread);
  const later = (await treatedSince(db, row.thread, row.seq)).findLast(
    ({ standing }) => standing === 'allowed',
  );
  const word = later?.body.kind === 'message' && soleWord(later.body.text, handles);
  const answered = word ? repositoriesCalled(word, among) : [];
  if (answered.length > 0) return answered;

  const ids = ticketsNamed(message.text).slice(0, 20);
  const tickets = await Promise.all(ids.map((id) => findTicket(db, id)));
  const ofTickets = among.filter(({ key }) => tickets.some((ticket) => ticket?.repository === key));
  return [...new Set([...repositoriesIn(message.text, among), ...ofTickets])];
}

async function prepareQuestion(
  placing: Placing,
  among: readonly AdmittingRepository[],
  { standing, strength }: AdmittingRepository,
): Promise<Choice> {
  const { chat, message } = placing;
  const facts = {
    ...{ message, standing, repositories: [...labelRepositories(among).values()] },
    handle: sourceFor(chat, message.thread).handles[0] ?? 'Steward',
    conversation: await conversationAt(chat, message.thread, message),
  };
  const budget = chat.ledger.options.budgets.eval;
  return (cancelled) =>
    tryRouter(chat, { ...placing, strength }, { budget, cancelled }, ({ parts }) => ({
      prompt: choicePrompt(parts, facts),
      decide: (proposal) => chat.ledger.transact((tx) => takeChoice(tx, placing, among, proposal)),
      look: () => Promise.resolve({ refused: true, text: 'Your only tool is `decide`.' }),
    }));
}

/** A name that is not among those offered is treated as none, so that the answer shows nothing of other repositories. */
async function takeChoice(
  tx: Tx,
  placing: Placing,
  among: readonly AdmittingRepository[],
  { decision: kind, reason, reply, repository = '' }: Proposal,
): Promise<string | undefined> {
  const { state, repository: chosen } = await readEval(tx.db, placing.eval.id);
  if (state !== 'pending' || chosen) return notYours;
  const [named, ...others] = kind === 'ignore' ? [] : repositoriesCalled(repository, among);
  if (named && others.length === 0) {
    await updateEval(tx, placing.eval.id, { repository: named.key });
  } else if (!among.some(isExplicit)) {
    await conclude(tx, placing, { kind: 'ignore', reason });
  } else if (kind === 'ignore') {
    await conclude(tx, placing, { kind, reason, reply });
  } else if (kind === 'answer') {
    if (reply === undefined) return 'An answer needs `reply`.';
    await conclude(tx, placing, { kind, reason, reply });
  } else {
    await askWhich(tx, placing, among, reason);
  }
  return undefined;
}

/** The message stays undecided, so a `stop` calls it off, and the next word in its thread has it judged again. */
async function askWhich(
  tx: Tx,
  placing: Placing,
  among: readonly Repository[],
  reason: string,
): Promise<void> {
  const { message, row } = placing;
  const byOperator = message.sender.source === operator;
  const reply = words.whichRepository(
    [...labelRepositories(among).values()],
    byOperator ? row.thread : undefined,
  );
  await record(tx, placing, { kind: 'answer', reason, reply }, []);
  await treatTrigger(tx, row.id, { disposition: 'judging', reason: 'It waits to be told its repository.' });
}

async function turnAway(tx: Tx, placing: Placing, known: RepositoryKey | undefined): Promise<void> {
  const { chat, eval: evalRow } = placing;
  const reason = known
    ? 'Its repository is no longer served, or no longer open to its chat.'
    : 'No repository is open to its chat and its sender.';
  if (evalRow.strength !== 'explicit') return setAside(chat, tx, evalRow, reason);
  if ((await readEval(tx.db, evalRow.id)).state !== 'pending') return;
  const reply = known ? words.repositoryClosed : words.noRepository;
  await conclude(tx, placing, { kind: 'ignore', reason, reply });
}

type Settling = Extract<Decision, { kind: 'answer' | 'ignore' }>;

async function conclude(tx: Tx, placing: Placing, decision: Settling): Promise<void> {
  const { id } = placing.row;
  await record(tx, placing, decision, [id]);
  const done = decision.kind === 'answer' ? 'Answered.' : 'Ignored.';
  await treatTrigger(tx, id, { disposition: 'decided', reason: `${done} ${decision.reason}` });
}

async function record(
  tx: Tx,
  { eval: { id }, message }: Placing,
  decision: Settling,
  answers: string[],
): Promise<void> {
  const { reason, reply: text } = decision;
  await updateEval(tx, id, { state: 'decided', body: JSON.stringify(decision), reason });
  if (text)
    await addReply(tx, `${message.id}/eval/${id}`, {
      kind: 'answer',
      to: replyAddress(message),
      text,
      answers,
    });
}
