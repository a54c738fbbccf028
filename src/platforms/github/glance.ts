import { z } from 'zod';
import type { Surveyor } from '../shared/account/adapter.ts';
import type { Glance, GlanceSubject } from '../shared/account/glances.ts';
import { stamp } from '../shared/items.ts';
import { defaultBranch } from '../shared/polling/ci.ts';
import { fingerprint } from '../shared/polling/cursor.ts';
import { entryDetails } from './found.ts';
import { understood } from './github-error.ts';
import type { GitHubIdentity } from './identity.ts';
import { BatchedQueries, byInstallation } from './queries.ts';

/** One connection, so a hundred pull requests cost one point. The stamps tell a rerun from the run before it. */
const checks = `statusCheckRollup { state contexts(last: 20) { totalCount nodes {
  ... on CheckRun { at: completedAt } ... on StatusContext { setAt: createdAt } } } }`;
const fragments = {
  pull: `fragment pull on PullRequest { state locked headRefOid baseRefOid mergeable reviewDecision ${checks} }`,
  branch: `fragment branch on Ref { target { ... on Commit { ${checks} } } }`,
  issue: 'fragment issue on Issue { locked }',
};

const context = z.object({ at: stamp.nullish(), setAt: stamp.nullish() });
// A fine-grained token gets the state, and null in place of each check run.
const rollup = z
  .object({
    state: z.string(),
    contexts: z.object({ totalCount: z.number(), nodes: z.array(context.nullable()).nullish() }),
  })
  .nullish();
const subjectSchema = z.object({
  state: z.string().optional(),
  locked: z.boolean().optional(),
  headRefOid: z.string().optional(),
  baseRefOid: z.string().optional(),
  mergeable: z.string().optional(),
  reviewDecision: z.string().nullish(),
  statusCheckRollup: rollup,
  target: z.object({ statusCheckRollup: rollup }).nullish(),
});
const answerSchema = z
  .record(z.string(), z.record(z.string(), subjectSchema.nullable()).nullable())
  .nullish();

export function githubGlance(identity: GitHubIdentity): Surveyor['glance'] {
  const queries = new BatchedQueries();
  return async (subjects, signal) => {
    const glances = new Map<string, Glance>();
    await queries.each(
      byInstallation(identity, subjects, ({ entry }) => entry),
      async (api, batch) => {
        const { query, variables } = queryFor(batch);
        const { data, failure } = await api.graphqlInPart(query, variables, signal);
        if (failure && !data) throw failure;
        const answer = understood(answerSchema, data, 'glance at pull requests');
        for (const { id, entry, number } of batch) {
          const found = answer?.[`r${entry.number}`]?.[`t${number}`];
          if (found) glances.set(id, toGlance(found));
          // Beside an error that may pass, a null proves nothing.
          else if (found === null && !failure)
            glances.set(id, { print: 'none', isTroubled: number !== defaultBranch });
        }
      },
      // They are asked about again, and the rotation visits them too.
      () => signal.throwIfAborted(),
    );
    return glances;
  };
}

function queryFor(subjects: readonly GlanceSubject[]): { query: string; variables: Record<string, string> } {
  const fields = new Map<string, string[]>();
  const variables: Record<string, string> = {};
  const used = new Set<string>();
  for (const { entry, number, isPull } of subjects) {
    const name = `r${entry.number}`;
    const kind = number === defaultBranch ? 'branch' : isPull ? 'pull' : 'issue';
    const field = {
      branch: 'defaultBranchRef',
      pull: `pullRequest(number: ${number})`,
      issue: `issue(number: ${number})`,
    };
    variables[name] = entryDetails(entry).repository.node_id;
    fields.set(name, [...(fields.get(name) ?? []), `t${number}: ${field[kind]} { ...${kind} }`]);
    used.add(fragments[kind]);
  }
  const declared = [...fields.keys()].map((name) => `$${name}: ID!`);
  const asked = [...fields].map(
    ([name, own]) => `${name}: node(id: $${name}) { ... on Repository { ${own.join(' ')} } }`,
  );
  return {
    query: `query (${declared.join(', ')}) { ${asked.join('\n')} }\n${[...used].join('\n')}`,
    variables,
  };
}

function toGlance({
  mergeable,
  baseRefOid,
  target,
  statusCheckRollup,
  ...rest
}: z.infer<typeof subjectSchema>): Glance {
  const checks = statusCheckRollup ?? target?.statusCheckRollup;
  const stamps = checks?.contexts.nodes?.map((each) => each?.at ?? each?.setAt ?? 0) ?? [];
  const isOpen = (rest.state ?? 'OPEN') === 'OPEN';
  const conflicts = isOpen && mergeable === 'CONFLICTING';
  return {
    print: fingerprint([rest, checks, conflicts && baseRefOid]),
    isTroubled: conflicts || (isOpen && /FAILURE|ERROR/.test(checks?.state ?? '')),
    checkedAt: Math.max(0, ...stamps),
    isUndecided: isOpen && mergeable === 'UNKNOWN',
  };
}
