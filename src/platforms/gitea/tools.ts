// Gitea's API can neither rerun a job nor resolve a review thread.
import { z } from 'zod';
import { type ForgeTools, issuesPerPage, longestDiff, mostHits, type PullDiff } from '../forge-tools.ts';
import { errorForSilence, ForgeError, nothingOn, wellFormed } from '../shared/forge-error.ts';
import { commonTools, labelNames, toHit } from '../shared/forge-tools.ts';
import { onThread } from '../shared/threads.ts';
import type { GiteaConnection } from './connection.ts';

const exclusiveLabel = z.object({ name: z.string().regex(/.\/./), exclusive: z.literal(true) });

/** A thread holds only one of them for each scope, so adding one takes another off. */
const exclusiveLabels = (items: readonly unknown[]): string[] =>
  items.flatMap((item) => exclusiveLabel.safeParse(item).data?.name ?? []);

const labelScope = (label: string): string => label.slice(0, label.lastIndexOf('/'));

export function giteaTools(connection: GiteaConnection): ForgeTools {
  const { client } = connection;
  async function allLabels(): Promise<unknown[]> {
    const shared = `/orgs/${client.repository.owner.login}/labels`;
    const lists = await Promise.all([
      client.listPages('labels'),
      client.listPages(shared).catch(nothingOn(403, 404)),
    ]);
    return lists.flatMap((list) => list ?? []);
  }
  return {
    ...commonTools(connection),
    labels: async () => labelNames(await allLabels()),
    labelsDisplaced: (thread, labels) =>
      onThread(client, thread, async (number) => {
        if (!labels.some((name) => name.includes('/'))) return [];
        const present = exclusiveLabels(await client.listOnce(`issues/${number}/labels`));
        if (present.length === 0) return [];
        const added = exclusiveLabels(await allLabels()).filter((name) => labels.includes(name));
        return present.filter((name) => added.some((other) => labelScope(other) === labelScope(name)));
      }),
    async search({ words, kind, state = 'all' }) {
      const query = { q: words.join(' '), state, limit: mostHits, ...(kind && { type: kind }) };
      const issues = wellFormed(client.schemas.issue, await client.listOnce('issues', { query }));
      return issues.map((issue) => toHit(client, issue));
    },
    async openIssues(page) {
      const query = { state: 'open', type: 'issues', limit: issuesPerPage, page };
      const issues = wellFormed(client.schemas.issue, await client.listOnce('issues', { query }));
      return issues.map((issue) => toHit(client, issue));
    },
    diff: (thread) => onThread(client, thread, (number) => diff(connection, number)),
  };
}

/** Gitea sends a diff whole, however large, so the rest is left unread. */
async function diff({ client, options }: GiteaConnection, number: number): Promise<PullDiff> {
  const signal = AbortSignal.timeout(options.requestTimeout);
  const path = `/repos/${await client.presentName({ signal })}/pulls/${number}.diff`;
  let [text, status] = ['', 0];
  try {
    const response = await client.api.open({ method: 'GET', path, signal });
    ({ status } = response);
    for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? [])
      if ((text += chunk).length > longestDiff) break;
  } catch (error) {
    throw errorForSilence('Gitea', `GET ${path}`, error);
  }
  if (status !== 200)
    throw new ForgeError(`Gitea answered GET ${path} with ${status}`, { kind: 'refused' }, status);
  return { text: text.slice(0, longestDiff), isCut: text.length > longestDiff };
}
