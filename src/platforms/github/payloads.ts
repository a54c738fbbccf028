import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { stamp, text } from '../shared/items.ts';
import { githubIds } from './references.ts';

export const personSchema = z
  .object({ id: z.number(), login: z.string(), type: z.string().optional() })
  .nullish()
  .transform((user): Person => {
    if (!user || user.login === 'ghost') return githubIds.deletedAccount;
    const kind = user.type === 'Bot' ? 'bot' : 'person';
    return { source: githubIds.source, id: String(user.id), login: user.login, kind };
  });

export const repositorySchema = z.object({
  id: z.number(),
  node_id: z.string(),
  full_name: z.string(),
  owner: z.object({ id: z.number() }),
  created_at: z.string().nullish(),
  html_url: z.string(),
  clone_url: z.string(),
  default_branch: z.string(),
  private: z.boolean().optional(),
  archived: z.boolean().optional(),
  permissions: z.object({ push: z.boolean() }).optional(),
  allow_merge_commit: z.boolean().optional(),
  allow_squash_merge: z.boolean().optional(),
  allow_rebase_merge: z.boolean().optional(),
});
export type Repository = z.infer<typeof repositorySchema>;

const written = z.object({
  id: z.number(),
  node_id: z.string(),
  html_url: z.string(),
  user: personSchema,
  body: text,
});
const dated = written.extend({ created_at: stamp, updated_at: stamp });

export const issueSchema = dated.extend({
  number: z.number(),
  title: z.string(),
  state: z.enum(['open', 'closed']),
  locked: z.boolean().default(false),
  closed_at: stamp.nullish(),
  comments: z.number().optional(),
  labels: z
    .array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]))
    .default([]),
  assignees: z.array(personSchema).nullish(),
  pull_request: z.object({}).nullish(),
});

export const pullSchema = issueSchema.extend({
  merged_at: stamp.nullish(),
  head: z.object({ sha: z.string(), ref: z.string(), repo: z.object({ id: z.number() }).nullish() }),
  base: z.object({ sha: z.string(), ref: z.string(), repo: z.object({ id: z.number() }) }),
  // Lists leave out the rest.
  mergeable: z.boolean().nullish(),
  mergeable_state: z.string().optional(),
  review_comments: z.number().optional(),
  additions: z.number().optional(),
  deletions: z.number().optional(),
});

export const commentSchema = dated.extend({
  issue_url: z.string().regex(/\/\d+$/),
});

export const reviewSchema = written.extend({
  state: z.string().toUpperCase(),
  submitted_at: stamp.nullish(),
  commit_id: z.string().nullish(),
});

export const inlineSchema = dated.extend({
  pull_request_review_id: z.number().nullish(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  start_line: z.number().nullish(),
  original_start_line: z.number().nullish(),
  side: z.string().nullish(),
  start_side: z.string().nullish(),
  subject_type: z.string().nullish(),
  original_commit_id: z.string().nullish(),
  diff_hunk: text,
});

export const eventSchema = z.object({
  id: z.number(),
  event: z.string(),
  actor: personSchema,
  created_at: stamp,
  label: z.object({ name: text }).nullish(),
  assignee: personSchema,
  assigner: personSchema,
  rename: z.object({ from: z.string(), to: z.string() }).nullish(),
});
