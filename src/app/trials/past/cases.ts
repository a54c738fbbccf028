import type { RepositoryKey } from '../../../domain/repository.ts';
import type { ThreadId } from '../../../domain/thread.ts';
import type { EvalRow } from '../../../ledger/evals.ts';
import { policyOfVersion, routedEvals, ticketsPerhapsOpenAt } from '../../../ledger/history.ts';
import { readThrough } from '../../../ledger/policies.ts';
import { readTicket, ticketGranted } from '../../../ledger/tickets.ts';
import { readTrigger, type TriggerRow } from '../../../ledger/triggers.ts';
import type { Decision } from '../../../policy/decision.ts';
import { classifyCandidate } from '../../../policy/gate.ts';
import { decisionRouting } from '../../../policy/routing.ts';
import type { RouterFacts } from '../../../prompts/facts.ts';
import type { AppContext, RepositoryContext } from '../../context.ts';
import { type EvalContext, gatherEvalContext, openShown } from '../../evals/eval-context.ts';
import { type RouterView, viewOfRepository } from '../../evals/router-question.ts';
import { searchThreads } from '../../evals/search-threads.ts';
import type { RouterTry } from '../../evals/try-router.ts';
import { type RepositoryFilter, repositoryLabels } from '../../queries/repositories.ts';
import { triggerHeadline } from '../../queries/triggers.ts';
import { checkoutDirectoryName } from '../../turns/directory-name.ts';
import type { PreparedCase, TrialCase } from '../trial-case.ts';
import { rewindDiscussion } from './rewind-discussion.ts';
import { rewindTicket } from './rewind-ticket.ts';

type CaseSources = Pick<AppContext, 'ledger' | 'repositories'>;

/** The newest decisions in repositories that are still served. What is expected is what was decided then. */
export async function pastCases(
  app: CaseSources,
  among: RepositoryFilter,
  limit: number,
): Promise<TrialCase[]> {
  const { db } = app.ledger;
  const keys = app.repositories.served().flatMap(({ key }) => (!among || among.includes(key) ? [key] : []));
  const label = await repositoryLabels(db);
  const cases: TrialCase[] = [];
  for (const judged of await routedEvals(db, keys, limit)) {
    const { repository, body: decision } = judged;
    if (!repository || !decision) continue;
    const row = await readTrigger(db, judged.trigger);
    cases.push({
      ...{ id: `eval/${judged.id}`, group: label(repository), url: row.url, repository },
      headline: triggerHeadline(row.body),
      prepare: () => prepare(app, repository, { judged, row, decision }),
    });
  }
  return cases;
}

/** Under the policy of its day, so that only the model and the prompts differ. */
async function prepare(
  { ledger: { db }, repositories }: CaseSources,
  key: RepositoryKey,
  { judged, row, decision }: { judged: EvalRow; row: TriggerRow; decision: Decision },
): Promise<PreparedCase> {
  const { standing } = row;
  const candidate = standing && classifyCandidate(row.body, standing, judged.purpose === 'returned');
  if (!candidate || row.is_expired) throw new Error('The ledger no longer has all of the message.');
  const file = await policyOfVersion(db, judged.policy_version);
  const version = { ...file, policy: await readThrough(db, file.policy, key) };
  const repo: RepositoryContext = {
    ...repositories.of(key),
    policy: () => Promise.resolve(version),
    rewind: (discussion) => rewindDiscussion(db, discussion, judged),
  };
  const today = await gatherEvalContext(repo, {
    ...{ eval: judged, row, version, standing, candidate },
    strength: judged.strength,
  });
  const facts = { ...today.facts, ...(await ticketsThen(repo, today)) };
  const message = { ...today, facts };
  const granted = decision.kind === 'accept' ? await ticketGranted(db, row.id) : undefined;
  const results = granted ? (await readTicket(db, granted)).pulls.filter((pull) => pull.openedByTicket) : [];
  return {
    message,
    expected: [
      decisionRouting(decision, (id) => facts.tickets.find(({ ticket }) => ticket.id === id)?.mandate),
    ],
    view: (attempt) =>
      viewThen(
        repo,
        message,
        attempt,
        results.map(({ thread }) => thread),
      ),
  };
}

async function ticketsThen(
  repo: RepositoryContext,
  { facts, eval: judged }: EvalContext,
): Promise<Pick<RouterFacts, 'tickets' | 'open' | 'returnedBy'>> {
  const rewind = async (ids: readonly string[]): Promise<RouterFacts['tickets']> =>
    (await Promise.all(ids.map((id) => rewindTicket(repo, id, judged)))).filter((each) => each !== undefined);
  const inView = facts.tickets.map(({ ticket }) => ticket.id);
  const others = await ticketsPerhapsOpenAt(repo.ledger.db, repo.key, judged.at, 3 * openShown);
  const all = await rewind([...new Set([...others.toReversed(), ...inView])]);
  const open = all.flatMap(({ ticket }) => (ticket.outcome ? [] : [ticket]));
  return {
    tickets: inView.flatMap((id) => all.filter(({ ticket }) => ticket.id === id)),
    open: { newest: open.slice(-openShown), count: open.length },
    returnedBy: judged.purpose === 'returned' ? facts.returnedBy : [],
  };
}

/** With today's code, or the pull requests that were the `results`, a router would find the work done already. */
function viewThen(
  repo: RepositoryContext,
  context: EvalContext,
  attempt: Omit<RouterTry, 'parts'>,
  results: readonly ThreadId[],
): RouterView {
  const { mirror } = repo;
  const { defaultBranch: branch, row, eval: judged } = context;
  return {
    ...viewOfRepository(repo, context, attempt),
    code: {
      // A checkout of its own, so that the one for new messages stays.
      repository: `${checkoutDirectoryName(repo)}-past`,
      fetch: (have) => mirror.commitsAt(branch, judged.at, have).catch(attempt.fetchFailed),
    },
    snapshot: () => mirror.snapshot(branch, attempt.signal, judged.at).catch(attempt.fetchFailed),
    search: (input) => searchThreads(repo, input, { request: row.body, own: [row.thread, ...results] }),
  };
}
