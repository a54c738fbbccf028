// Only GraphQL knows review threads.
import { z } from 'zod';
import type { ReviewThreads } from '../forge-tools.ts';
import { ForgeError } from '../shared/forge-error.ts';
import type { Client } from './client.ts';
import { understood } from './github-error.ts';
import { readPull } from './reader.ts';

const listing = `query ($id: ID!, $after: String) { node(id: $id) { ... on PullRequest {
  reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor } nodes { id isResolved comments(first: 1) { nodes { url } } } } } } }`;
const mutation = 'mutation ($id: ID!) { resolveReviewThread(input: { threadId: $id }) { thread { id } } }';

const reviewThread = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  comments: z.object({ nodes: z.array(z.object({ url: z.string() })) }),
});
const listed = z.object({
  node: z
    .object({
      reviewThreads: z.object({
        pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
        nodes: z.array(reviewThread),
      }),
    })
    .nullable(),
});
const outcome = z.object({
  errors: z.array(z.object({ type: z.string().default(''), message: z.string() })).default([]),
});

export function githubReviewThreads(client: Client): ReviewThreads {
  return {
    async unresolved(thread, anchor) {
      const { node_id: id } = await readPull(client, thread);
      let after: string | null = null;
      do {
        const data: unknown = await client.graphql(listing, { id, after });
        const { node } = understood(listed, data, 'list of review threads');
        if (!node)
          throw new ForgeError("GitHub does not show the pull request's review threads", { kind: 'gone' });
        const { nodes, pageInfo } = node.reviewThreads;
        const found = nodes.find(({ comments }) => comments.nodes[0]?.url.endsWith(`#discussion_r${anchor}`));
        if (found) return found.isResolved ? undefined : found.id;
        after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
      } while (after !== null);
      return undefined;
    },
    async resolve(id, permit) {
      const answer = await client.inWriteLane(permit, (write) =>
        write('POST', '/graphql', { query: mutation, variables: { id } }),
      );
      const [error] = understood(outcome, answer, 'answer to resolving a thread').errors;
      if (!error) return;
      const kind = /NOT_FOUND|FORBIDDEN|INSUFFICIENT_SCOPES|UNPROCESSABLE/.test(error.type)
        ? 'gone'
        : 'unclear';
      throw new ForgeError(`GitHub did not resolve the review thread: ${error.message}`, { kind });
    },
  };
}
