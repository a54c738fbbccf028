// Made by scripts/gitea-types.ts from the OpenAPI description of Gitea 1.25.5 (MIT licence).

export interface ActionWorkflowJob {
  created_at?: string | null;
  head_sha?: string | null;
  html_url?: string | null;
  id?: number | null;
  labels?: (string | null | undefined)[] | null;
  name?: string | null;
  status?: string | null;
  url?: string | null;
}

export interface Attachment {
  created_at?: string | null;
  id?: number | null;
  name?: string | null;
  uuid?: string | null;
}

export interface Comment {
  assets?: (Attachment | null | undefined)[] | null;
  body?: string | null;
  created_at?: string | null;
  html_url?: string | null;
  id?: number | null;
  original_author?: string | null;
  updated_at?: string | null;
  user?: User | null;
}

export interface CommitStatus {
  context?: string | null;
  created_at?: string | null;
  description?: string | null;
  id?: number | null;
  status?: string | null;
  target_url?: string | null;
  updated_at?: string | null;
  url?: string | null;
}

export interface CreatePullReviewOptions {
  body?: string | null;
  comments?: (CreatePullReviewComment | null | undefined)[] | null;
  commit_id?: string | null;
  event?: string | null;
}

export interface Issue {
  assets?: (Attachment | null | undefined)[] | null;
  assignee?: User | null;
  assignees?: (User | null | undefined)[] | null;
  body?: string | null;
  closed_at?: string | null;
  comments?: number | null;
  created_at?: string | null;
  html_url?: string | null;
  id?: number | null;
  is_locked?: boolean | null;
  labels?: (Label | null | undefined)[] | null;
  number?: number | null;
  original_author?: string | null;
  pull_request?: object | null;
  ref?: string | null;
  repository?: object | null;
  state?: string | null;
  title?: string | null;
  updated_at?: string | null;
  url?: string | null;
  user?: User | null;
}

export interface Label {
  description?: string | null;
  exclusive?: boolean | null;
  id?: number | null;
  name?: string | null;
  url?: string | null;
}

export interface MergePullRequestOption {
  Do?: 'merge' | 'rebase' | 'rebase-merge' | 'squash' | 'fast-forward-only' | 'manually-merged' | null;
  head_commit_id?: string | null;
}

export interface PRBranchInfo {
  label?: string | null;
  ref?: string | null;
  repo?: Repository | null;
  repo_id?: number | null;
  sha?: string | null;
}

export interface Permission {
  admin?: boolean | null;
  pull?: boolean | null;
  push?: boolean | null;
}

export interface PullRequest {
  additions?: number | null;
  assignee?: User | null;
  assignees?: (User | null | undefined)[] | null;
  base?: PRBranchInfo | null;
  body?: string | null;
  closed_at?: string | null;
  comments?: number | null;
  created_at?: string | null;
  deletions?: number | null;
  draft?: boolean | null;
  head?: PRBranchInfo | null;
  html_url?: string | null;
  id?: number | null;
  is_locked?: boolean | null;
  labels?: (Label | null | undefined)[] | null;
  mergeable?: boolean | null;
  merged?: boolean | null;
  merged_at?: string | null;
  number?: number | null;
  state?: string | null;
  title?: string | null;
  updated_at?: string | null;
  url?: string | null;
  user?: User | null;
}

export interface PullReview {
  body?: string | null;
  comments_count?: number | null;
  commit_id?: string | null;
  dismissed?: boolean | null;
  html_url?: string | null;
  id?: number | null;
  state?: string | null;
  submitted_at?: string | null;
  team?: Team | null;
  updated_at?: string | null;
  user?: User | null;
}

export interface PullReviewComment {
  body?: string | null;
  commit_id?: string | null;
  created_at?: string | null;
  diff_hunk?: string | null;
  html_url?: string | null;
  id?: number | null;
  original_position?: number | null;
  path?: string | null;
  position?: number | null;
  pull_request_review_id?: number | null;
  updated_at?: string | null;
  user?: User | null;
}

export interface Repository {
  allow_fast_forward_only_merge?: boolean | null;
  allow_merge_commits?: boolean | null;
  allow_rebase?: boolean | null;
  allow_rebase_explicit?: boolean | null;
  allow_squash_merge?: boolean | null;
  archived?: boolean | null;
  created_at?: string | null;
  default_branch?: string | null;
  default_merge_style?: string | null;
  description?: string | null;
  empty?: boolean | null;
  full_name?: string | null;
  has_issues?: boolean | null;
  has_pull_requests?: boolean | null;
  html_url?: string | null;
  id?: number | null;
  internal?: boolean | null;
  mirror?: boolean | null;
  name?: string | null;
  owner?: User | null;
  permissions?: Permission | null;
  private?: boolean | null;
  updated_at?: string | null;
  url?: string | null;
}

export interface Team {
  description?: string | null;
  id?: number | null;
  name?: string | null;
  organization?: object | null;
  permission?: string | null;
  units_map?: Record<string, string> | null;
}

export interface TimelineComment {
  assignee?: User | null;
  body?: string | null;
  created_at?: string | null;
  html_url?: string | null;
  id?: number | null;
  label?: Label | null;
  new_title?: string | null;
  old_title?: string | null;
  ref_issue?: Issue | null;
  removed_assignee?: boolean | null;
  review_id?: number | null;
  type?: string | null;
  updated_at?: string | null;
  user?: User | null;
}

export interface User {
  created?: string | null;
  description?: string | null;
  email?: string | null;
  full_name?: string | null;
  html_url?: string | null;
  id?: number | null;
  location?: string | null;
  login?: string | null;
  visibility?: string | null;
}

export interface CreatePullReviewComment {
  body?: string | null;
  new_position?: number | null;
  old_position?: number | null;
  path?: string | null;
}
