import { z } from 'zod';
import type { CommitStatus } from '../shared/checks.ts';
import { stamp, text } from '../shared/items.ts';
import type * as Api from './api-types.ts';

/** A shape whose names and types the compiler holds against Gitea's OpenAPI description. */
export type Fields<T> = { readonly [Name in keyof T]?: z.ZodType<unknown, T[Name] | null | undefined> };

export const repositorySchema = z.object({
  id: z.number(),
  created_at: z.string(),
  full_name: z.string(),
  html_url: z.string(),
  default_branch: z.string(),
  owner: z.object({ id: z.number(), login: z.string(), visibility: text } satisfies Fields<Api.User>),
  empty: z.boolean(),
  private: z.boolean(),
  internal: z.boolean(),
  archived: z.boolean(),
  mirror: z.boolean(),
  has_issues: z.boolean(),
  has_pull_requests: z.boolean(),
  permissions: z.object({ admin: z.boolean(), push: z.boolean() } satisfies Fields<Api.Permission>),
  default_merge_style: text,
  allow_merge_commits: z.boolean().optional(),
  allow_squash_merge: z.boolean().optional(),
  allow_rebase: z.boolean().optional(),
  allow_rebase_explicit: z.boolean().optional(),
  allow_fast_forward_only_merge: z.boolean().optional(),
} satisfies Fields<Api.Repository>);
export type GiteaRepository = z.infer<typeof repositorySchema>;

export const statusSchema = z
  .object({
    id: z.number(),
    context: z.string(),
    status: z.string(),
    description: text,
    target_url: text,
    updated_at: stamp,
  } satisfies Fields<Api.CommitStatus>)
  .transform(({ status, ...rest }): CommitStatus => ({ ...rest, state: status }));

export const jobSchema = z.object({
  id: z.number(),
  html_url: text,
  head_sha: text,
} satisfies Fields<Api.ActionWorkflowJob>);

export const teamSchema = z.object({
  id: z.number(),
  name: z.string(),
  permission: text,
  units_map: z.record(z.string(), z.string()).nullish(),
} satisfies Fields<Api.Team>);
export type Team = z.infer<typeof teamSchema>;
