// The part of the models' tools that GitHub and Gitea have in common.
import { z } from 'zod';
import { samePerson } from '../../domain/person.ts';
import type { ForgeTools, SearchHit } from '../forge-tools.ts';
import type { ForgeConnection, RepositoryClient, ThreadVisitor } from './connection.ts';
import { readFailureLogs } from './failure-logs.ts';
import { wellFormed } from './forge-error.ts';
import { type Issue, toIso, toThread } from './items.ts';
import { onThread } from './threads.ts';

const visitor: ThreadVisitor = { reading: { fresh: true }, parse: wellFormed };

const label = z.object({
  name: z.string(),
  is_archived: z.boolean().optional(),
  archived_at: z.string().nullish(),
});

export function labelNames(items: readonly unknown[]): string[] {
  const inUse = wellFormed(label, items).filter((each) => !each.is_archived && !each.archived_at);
  return [...new Set(inUse.map(({ name }) => name))];
}

export function toHit({ ids }: RepositoryClient, issue: Issue): SearchHit {
  const { labels, body, pull_request: pull, updated_at: updated } = issue;
  return { thread: toThread(ids, issue), isPull: Boolean(pull), labels, body, updatedAt: toIso(updated) };
}

export function commonTools(
  connection: ForgeConnection,
): Pick<ForgeTools, 'triggerLabel' | 'labelsGiven' | 'ciOf'> {
  const { client, reader, checks, account, options } = connection;
  return {
    triggerLabel: options.label,
    labelsGiven: (thread, since) =>
      onThread(client, thread, async (number) => {
        const item = await reader.item(visitor, number);
        const own = (await reader.events(visitor, item)).filter(
          ({ event, actor, created_at: at }) =>
            event === 'labeled' && samePerson(actor, account) && at * 1000 >= Date.parse(since),
        );
        return [...item.labels, ...own.flatMap((event) => event.label?.name ?? [])];
      }),
    async ciOf(commit) {
      const found = await checks.on(commit, {});
      const failed = found.filter(({ state }) => state === 'failed');
      return {
        checks: found.map(({ name, state }) => ({ name, state })),
        failures: await readFailureLogs(connection, {}, failed, commit, client.repository.html_url),
      };
    },
  };
}
