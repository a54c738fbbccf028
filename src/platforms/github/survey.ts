import { z } from 'zod';
import type { ListedRepository } from '../forge-account.ts';
import { surveyWaitMs, waitAtMost } from '../wait-at-most.ts';
import type { Surveyor } from '../shared/account/adapter.ts';
import type { ChangeRequest, Changes, Sighting } from '../shared/account/survey.ts';
import { stamp } from '../shared/items.ts';
import { SourceError } from '../source-error.ts';
import { entryDetails } from './found.ts';
import { understood } from './github-error.ts';
import { githubGlance } from './glance.ts';
import type { GitHubIdentity } from './identity.ts';
import { InstallationSurvey } from './installation-survey.ts';
import { BatchedQueries, byInstallation, type QueryGroup } from './queries.ts';
import type { GitHubTransport } from './transport.ts';

const newest = '(first: 1, orderBy: { field: UPDATED_AT, direction: DESC }) { nodes { updatedAt } }';
/** Two connections a repository, so a hundred repositories cost two points. */
const query = `query ($ids: [ID!]!) { nodes(ids: $ids) {
  ... on Repository { nameWithOwner isArchived issues${newest} pullRequests${newest} } } }`;

const latest = z.object({ nodes: z.array(z.object({ updatedAt: stamp }).nullable()).nullish() });
const repositoryNode = z.object({
  nameWithOwner: z.string().toLowerCase(),
  isArchived: z.boolean(),
  issues: latest,
  pullRequests: latest,
});
const answerSchema = z.object({ nodes: z.array(repositoryNode.nullable()).nullish() }).nullish();

/** Of one installation. At the default interval that is 2,160 of its 5,000 points an hour. */
const leastPerPoll = 300;

export function githubSurveyor(identity: GitHubIdentity, pollInterval: number): Surveyor {
  const queries = new BatchedQueries();
  const perPoll = leastPerPoll * Math.max(1, pollInterval / 10_000);
  const askedIn = new Map<number, number>();
  const surveys = new Map<GitHubTransport, InstallationSurvey>();
  const waitMs = surveyWaitMs(pollInterval);
  let round = 0;

  /** Past the limit, those that changed lately are asked about each time, and the others in turn. */
  function share(
    all: readonly ListedRepository[],
    { active, isStarting }: ChangeRequest,
  ): ListedRepository[] {
    const inTurn = all.toSorted((a, b) => (askedIn.get(a.number) ?? 0) - (askedIn.get(b.number) ?? 0));
    const first = inTurn.filter(({ number }) => active.has(number)).slice(0, perPoll / 3);
    const chosen = isStarting ? inTurn : [...new Set([...first, ...inTurn])].slice(0, perPoll);
    for (const { number } of chosen) askedIn.set(number, round);
    return chosen;
  }

  async function ask(group: QueryGroup<ListedRepository>, request: ChangeRequest): Promise<Changes> {
    const sightings: Sighting[] = [];
    const unseen: number[] = [];
    let failure: string | undefined;
    await queries.each(
      [{ ...group, items: share(group.items, request) }],
      async (api, entries) => {
        const ids = entries.map((entry) => entryDetails(entry).repository.node_id);
        const answer = await api.graphqlInPart(query, { ids }, request.signal);
        const nodes = understood(answerSchema, answer.data, 'survey')?.nodes;
        if (!nodes) throw answer.failure ?? new SourceError('GitHub refused the survey', { kind: 'refused' });
        for (const [index, { number }] of entries.entries()) {
          const node = nodes[index];
          if (node || !answer.failure) sightings.push(toSighting(number, node));
          if (!node) unseen.push(number);
        }
      },
      (entries, error) => {
        unseen.push(...entries.map(({ number }) => number));
        failure = error.message;
      },
    );
    return { sightings, unseen, failure };
  }

  /** An answer gives each repository's newest change, however old, so one that comes late loses nothing. */
  async function changes(request: ChangeRequest): Promise<Changes> {
    round++;
    const groups = byInstallation(identity, request.repositories, (entry) => entry);
    const waitsForAll = request.isStarting || groups.length === 1;
    const awaited: Promise<void>[] = [];
    const asked = groups.map((group) => {
      const survey = surveys.get(group.api.transport) ?? new InstallationSurvey(waitMs);
      surveys.set(group.api.transport, survey);
      const running = survey.run(() => ask(group, request));
      if (waitsForAll || !survey.isSlow) awaited.push(running);
      return survey;
    });
    await waitAtMost(waitsForAll ? Infinity : waitMs, Promise.all(awaited));
    request.signal.throwIfAborted();
    const answers = asked.map((survey) => survey.take());
    return {
      sightings: answers.flatMap(({ sightings }) => sightings),
      unseen: answers.flatMap(({ unseen }) => unseen),
      failure: answers.find(({ failure }) => failure !== undefined)?.failure,
    };
  }

  return {
    changes,
    // An edit moves its thread's stamp, so these reads are only a safety net.
    quietPerPoll: 1 / 3,
    glance: githubGlance(identity),
    glancePace: {
      together: 100,
      polls: (subjects) => Math.min(30, Math.max(6, 4 * Math.ceil(subjects / 100))),
    },
  };
}

function toSighting(number: number, node: z.infer<typeof repositoryNode> | null | undefined): Sighting {
  if (!node || node.isArchived) return { number };
  const stamps = [node.issues, node.pullRequests].map(({ nodes }) => nodes?.[0]?.updatedAt ?? 0);
  return { number, name: node.nameWithOwner, changedAt: Math.max(...stamps) };
}
