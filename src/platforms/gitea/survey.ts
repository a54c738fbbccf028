import pLimit from 'p-limit';
import { z } from 'zod';
import type { Surveyor } from '../shared/account/adapter.ts';
import type { Glance, GlanceSubject } from '../shared/account/glances.ts';
import { ownerOf } from '../shared/account/listing.ts';
import type { ChangeRequest, Changes, Sighting } from '../shared/account/survey.ts';
import { nothingOn, wellFormed } from '../shared/forge-error.ts';
import { stamp, toIso } from '../shared/items.ts';
import { defaultBranch } from '../shared/polling/ci.ts';
import { fingerprint } from '../shared/polling/cursor.ts';
import { SourceError } from '../source-error.ts';
import { type GiteaApi, listPages, pageSize, understood } from './api.ts';
import { repositoryIn } from './finder.ts';
import { statusSchema } from './payloads.ts';

const hit = z.object({
  updated_at: stamp,
  repository: z.object({ id: z.number(), full_name: z.string().toLowerCase() }),
});
const combinedStatus = z.object({ statuses: z.array(statusSchema).nullish() });
const glancesAtOnce = 4;

export function giteaSurveyor(api: GiteaApi): Surveyor {
  return {
    changes: (request) => changes(api, request),
    // Only a repository's own list of comments shows an edit of one.
    quietPerPoll: 3,
    async glance(subjects, signal) {
      const glances = new Map<string, Glance>();
      const limit = pLimit(glancesAtOnce);
      async function note(subject: GlanceSubject): Promise<void> {
        try {
          glances.set(subject.id, await glanceAt(api, subject, signal));
        } catch (error) {
          // It is asked about again, and the rotation visits it too.
          signal.throwIfAborted();
          if (!(error instanceof SourceError)) throw error;
        }
      }
      await Promise.all(subjects.map((subject) => limit(note, subject)));
      return glances;
    },
    // No call gives the statuses of several commits.
    glancePace: { together: 1, polls: (subjects) => Math.min(42, Math.max(6, Math.ceil(subjects / 3))) },
  };
}

/** Without an owner, the search would list the changes of every public repository on the server. */
async function changes(api: GiteaApi, { repositories, since, signal }: ChangeRequest): Promise<Changes> {
  const sightings: Sighting[] = [];
  const failed = new Map<string, string>();
  for (const owner of new Set(repositories.map(({ name }) => ownerOf(name)))) {
    try {
      const query = { state: 'all', owner, since: toIso(since) };
      const items = await listPages((call) => api.request(call), '/repos/issues/search', { query, signal });
      for (const { repository, updated_at } of wellFormed(hit, items))
        sightings.push({ number: repository.id, name: repository.full_name, changedAt: updated_at });
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof SourceError)) throw error;
      failed.set(owner, error.message);
    }
  }
  const unseen = repositories.flatMap(({ name, number }) => (failed.has(ownerOf(name)) ? number : []));
  return { sightings, unseen, failure: [...failed.values()][0] };
}

async function glanceAt(
  api: GiteaApi,
  { entry, number, isPull }: GlanceSubject,
  signal: AbortSignal,
): Promise<Glance> {
  async function read<T>(schema: z.ZodType<T>, path: string): Promise<T | undefined> {
    const call = {
      method: 'GET',
      path: `/repos/${entry.name}/${path}`,
      query: { limit: pageSize },
      signal,
    } as const;
    const answer = await api.request(call).catch(nothingOn(404));
    return answer && understood(schema, answer.data, `answer for ${path}`);
  }
  async function withChecks(commit: string, conflict?: string): Promise<Glance> {
    const statuses =
      (await read(combinedStatus, `commits/${encodeURIComponent(commit)}/status`))?.statuses ?? [];
    return {
      print: fingerprint([
        commit,
        conflict,
        statuses.map(({ id, updated_at }) => `${id} ${updated_at}`).sort(),
      ]),
      isTroubled: conflict !== undefined || statuses.some(({ state }) => /failure|error/.test(state)),
      checkedAt: Math.max(0, ...statuses.map(({ updated_at }) => updated_at)),
    };
  }
  const gone = { print: 'none', isTroubled: true };
  if (number === defaultBranch) {
    const { empty, default_branch } = repositoryIn(entry);
    return empty ? { ...gone, isTroubled: false } : withChecks(default_branch);
  }
  if (!isPull)
    return (await read(z.object({}), `issues/${number}`)) ? { print: 'there', isTroubled: false } : gone;
  const pull = await read(api.schemas.pull, `pulls/${number}`);
  if (pull?.state !== 'open') return pull ? { print: 'closed', isTroubled: false } : gone;
  return withChecks(pull.head.sha, pull.mergeable === false ? pull.base.sha : undefined);
}
