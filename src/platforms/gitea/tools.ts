// Gitea's API can neither rerun a job nor resolve a review thread.
import { type ForgeTools, longestDiff, mostHits, type PullDiff } from '../forge-tools.ts';
import { errorForSilence, ForgeError, nothingOn, wellFormed } from '../shared/forge-error.ts';
import { commonTools, labelNames, toHit } from '../shared/forge-tools.ts';
import { onThread } from '../shared/threads.ts';
import type { GiteaConnection } from './connection.ts';

export function giteaTools(connection: GiteaConnection): ForgeTools {
  const { client } = connection;
  return {
    ...commonTools(connection),
    async labels() {
      const shared = `/orgs/${client.repository.owner.login}/labels`;
      const lists = await Promise.all([
        client.listPages('labels'),
        client.listPages(shared).catch(nothingOn(403, 404)),
      ]);
      return labelNames(lists.flat());
    },
    async search({ words, kind, state = 'all' }) {
      const query = { q: words.join(' '), state, limit: mostHits, ...(kind && { type: kind }) };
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
