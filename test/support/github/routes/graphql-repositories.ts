import { createRequire } from 'node:module';
import { ok, type Answer } from '../http/answer.ts';
import type { Call } from '../http/call.ts';
import { shown, sorted } from '../http/lists.ts';
import { nodeId } from '../json/accounts.ts';
import type { Pull, PullThread, Thread } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';

/** The part of GitHub's schema that is served. A test holds Steward's queries against the whole. */
const TYPES = `
  interface Node { id: ID! }
  interface GitObject { oid: String! }
  enum IssueOrderField { CREATED_AT UPDATED_AT }
  enum OrderDirection { ASC DESC }
  input IssueOrder { field: IssueOrderField!, direction: OrderDirection! }
  type Query { node(id: ID!): Node, nodes(ids: [ID!]!): [Node]! }
  type Repository implements Node {
    id: ID!, nameWithOwner: String!, isArchived: Boolean!, defaultBranchRef: Ref
    issues(first: Int, orderBy: IssueOrder): IssueConnection!
    pullRequests(first: Int, orderBy: IssueOrder): PullRequestConnection!
    issue(number: Int!): Issue, pullRequest(number: Int!): PullRequest
  }
  type IssueConnection { nodes: [Issue] }
  type PullRequestConnection { nodes: [PullRequest] }
  type Issue { updatedAt: String!, locked: Boolean! }
  type PullRequest {
    updatedAt: String!, locked: Boolean!, state: String!, headRefOid: String!, baseRefOid: String!
    mergeable: String!, reviewDecision: String, statusCheckRollup: StatusCheckRollup
  }
  type Ref { target: GitObject }
  type Commit implements GitObject { oid: String!, statusCheckRollup: StatusCheckRollup }
  type StatusCheckRollup { state: String!, contexts(last: Int): StatusCheckRollupContextConnection! }
  type StatusCheckRollupContextConnection { totalCount: Int!, nodes: [StatusCheckRollupContext] }
  union StatusCheckRollupContext = CheckRun | StatusContext
  type CheckRun { completedAt: String }
  type StatusContext { createdAt: String! }`;

// Loaded at its first use, since most tests serve one repository and never need it.
const library = (): typeof import('graphql') => createRequire(import.meta.url)('graphql');
let schema;

/** What GitHub's documented formula charges for a query, and how many nodes it could give. */
export function costOf({ query, variables }: { query: string; variables?: { ids?: string[] } }) {
  const { definitions } = library().parse(query);
  let [requests, nodes, isPaged] = [0, 0, true];
  function walk({ selectionSet }, parents: number) {
    for (const selection of selectionSet?.selections ?? []) {
      const name = selection.name?.value;
      if (selection.kind === 'FragmentSpread') {
        walk(
          definitions.find((each) => each.name?.value === name),
          parents,
        );
        continue;
      }
      const argument = (...names) => selection.arguments?.find((each) => names.includes(each.name.value));
      const size = Number(argument('first', 'last')?.value.value);
      if (['issues', 'pullRequests', 'contexts'].includes(name)) isPaged &&= size >= 1 && size <= 100;
      if (size) [requests, nodes] = [requests + parents, nodes + parents * size];
      walk(selection, parents * (size || (argument('ids') ? (variables?.ids?.length ?? 1) : 1)));
    }
  }
  walk(definitions[0], 1);
  return { points: Math.max(1, Math.round(requests / 100)), nodes, isPaged };
}

const notFound = (what: string) =>
  Object.assign(new Error(`Could not resolve to ${what}.`), { type: 'NOT_FOUND' });

/** Like GitHub, it answers with status 200 whatever fails, and with null for each part that did. */
export function queryRepositories(
  call: Call,
  request: { query: string; variables?: { ids?: string[] } },
): Answer {
  const { nodes, isPaged } = costOf(request);
  const refusal = (type: string, message: string) => ok({ errors: [{ type, message }] });
  if (!isPaged)
    return refusal('MISSING_PAGINATION_BOUNDARIES', 'You must provide a `first` or `last` of 1 to 100.');
  if (nodes > 500_000)
    return refusal('MAX_NODE_LIMIT_EXCEEDED', `This query requests up to ${nodes} possible nodes.`);

  const visible = new Map(call.visibleRepositories.map((each) => [nodeId('R', each.id), each]));
  const node = ({ id }) =>
    visible.has(id)
      ? repositoryNode(call, visible.get(id))
      : notFound(`a node with the global id of '${id}'`);
  const { data, errors } = library().graphqlSync({
    schema: (schema ??= library().buildSchema(TYPES)),
    source: request.query,
    variableValues: request.variables,
    rootValue: { node, nodes: ({ ids }) => ids.map((id) => node({ id })) },
  });
  const listed = errors?.map(({ originalError, message, path }) => {
    if (originalError && !originalError.type) throw originalError;
    return { type: originalError?.type, path, message };
  });
  return ok({ data, errors: listed });
}

function repositoryNode(call: Call, repository: Repository) {
  const present = (isPull: boolean) =>
    repository.threads.filter(({ gone, pull }) => !gone && Boolean(pull) === isPull);
  const connection =
    (isPull: boolean) =>
    ({ first, orderBy }) => ({
      nodes: sorted(
        shown(call, present(isPull)),
        orderBy?.field === 'UPDATED_AT' ? 'updated' : 'created',
        orderBy?.direction.toLowerCase(),
      )
        .slice(0, first)
        .map(threadNode),
    });
  const single =
    (isPull: boolean) =>
    ({ number }) => {
      const thread = repository.threads[number - 1];
      const isThere = thread && !thread.gone && Boolean(thread.pull) === isPull;
      return isThere
        ? threadNode(thread)
        : notFound(`${isPull ? 'a PullRequest' : 'an Issue'} with the number of ${number}`);
    };
  const head = () => repository.branches.get(repository.defaultBranch);
  const target = { __typename: 'Commit', oid: head, statusCheckRollup: () => rollup(repository, head) };
  return {
    ...{ __typename: 'Repository', id: nodeId('R', repository.id), nameWithOwner: repository.fullName },
    ...{ isArchived: repository.settings.archived, defaultBranchRef: repository.isEmpty ? null : { target } },
    ...{
      issues: connection(false),
      pullRequests: connection(true),
      issue: single(false),
      pullRequest: single(true),
    },
  };
}

function threadNode(thread: Thread) {
  const { updatedAt, lock, pull, closed, repository } = thread;
  return {
    ...{ updatedAt, locked: lock !== undefined },
    ...(pull && {
      state: pull.merge ? 'MERGED' : closed ? 'CLOSED' : 'OPEN',
      ...{ headRefOid: pull.head.sha, baseRefOid: pull.base.sha },
      mergeable: () => mergeable(thread as PullThread),
      statusCheckRollup: () => rollup(repository, () => pull.head.sha),
    }),
  };
}

const askedAbout = new WeakMap<Pull, { commits: string; answer?: string }>();

/** GitHub works it out only once asked, and forgets it whenever the head or the base moves. */
function mergeable({ repository, pull, closed }: PullThread) {
  const base = repository.branches.get(pull.base.ref) ?? pull.base.sha;
  const [commits, asked] = [`${base} ${pull.head.sha}`, askedAbout.get(pull)];
  if (!closed && asked?.commits === commits)
    return (asked.answer ??= repository.git.mergedTree(base, pull.head.sha) ? 'MERGEABLE' : 'CONFLICTING');
  askedAbout.set(pull, { commits });
  return 'UNKNOWN';
}

function rollup({ checkRuns, statuses }: Repository, commit: () => string | undefined) {
  const sha = checkRuns.length + statuses.length > 0 && commit();
  const newest = new Map<string, object & { result: string | null }>();
  for (const { name, conclusion: result, updatedAt } of checkRuns.filter((run) => run.sha === sha))
    newest.set(`run ${name}`, { __typename: 'CheckRun', result, completedAt: result && updatedAt });
  for (const { context, state, createdAt } of statuses.filter((status) => status.sha === sha))
    newest.set(`status ${context}`, { __typename: 'StatusContext', result: state, createdAt });
  const all = [...newest.values()];
  const has = (pattern: RegExp) => all.some(({ result }) => pattern.test(result ?? 'pending'));
  const state = has(/failure|error|timed_out|cancelled/) ? 'FAILURE' : has(/pending/) ? 'PENDING' : 'SUCCESS';
  const contexts = ({ last }) => ({ totalCount: all.length, nodes: all.slice(-last) });
  return all.length > 0 ? { state, contexts } : null;
}
