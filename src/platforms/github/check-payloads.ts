import { z } from 'zod';
import { stamp, text } from './payloads.ts';

/** A cancelled run, or one that waits for a person, is `undecided`: nothing to mend, and not a pass. */
export type CheckState = 'passed' | 'failed' | 'running' | 'undecided';

export const runSchema = z.object({
  id: z.number(),
  name: text,
  status: text,
  conclusion: text,
  html_url: text,
});

export const checkRunSchema = runSchema.extend({
  started_at: stamp.nullish(),
  completed_at: stamp.nullish(),
  app: z.object({ slug: text }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z.object({ title: text, summary: text, text }).optional(),
});
export type CheckRunPayload = z.infer<typeof checkRunSchema>;

export const workflowRunSchema = runSchema.extend({
  workflow_id: z.number(),
  check_suite_id: z.number().optional(),
  path: text,
  event: text,
  run_attempt: z.number().default(1),
  created_at: stamp,
  run_started_at: stamp.nullish(),
  updated_at: stamp,
});
export type WorkflowRun = z.infer<typeof workflowRunSchema>;

export const checkSuiteSchema = z.object({
  conclusion: text,
  latest_check_runs_count: z.number(),
  app: z.object({ slug: text }).nullish(),
});

export const statusSchema = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: text,
  target_url: text,
  updated_at: stamp,
});
export type CommitStatus = z.infer<typeof statusSchema>;

const states: Readonly<Record<string, CheckState>> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'passed',
  failure: 'failed',
  error: 'failed',
  timed_out: 'failed',
  startup_failure: 'failed',
  pending: 'running',
};

export function stateOfRun({ status, conclusion }: z.infer<typeof runSchema>): CheckState {
  if (status === 'waiting' || status === 'action_required') return 'undecided';
  return status === 'completed' ? (states[conclusion] ?? 'undecided') : 'running';
}

export function stateOfStatus({ state }: CommitStatus): CheckState {
  return states[state] ?? 'undecided';
}
