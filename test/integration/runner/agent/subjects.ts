import assert from 'node:assert/strict';
import type { Context } from 'mocha';
import type { Price } from '../../../../src/domain/usage.ts';
import type { AgentSettings } from '../../../../src/runner/index.ts';
import type { Step } from '../../../support/model/script.ts';
import { SECRET } from '../rig.ts';

/** A real agent, and a model for it. */
export interface Subject {
  use: AgentSettings['use'];
  model: string;
  env: Record<string, string>;
  /** What the provider's price list says. */
  listPrice: Required<Price>;
  takesImages?: true;
  /** A call of its own to-do tool, with the step `Fix it` under way. */
  plans: Step;
  /** The variable that names its adapter's program, if it is not bundled. */
  variable?: string;
}

export const subjects: Subject[] = [
  {
    use: 'opencode',
    plans: {
      call: /^todowrite$/,
      input: { todos: [{ content: 'Fix it', status: 'in_progress', priority: 'high' }] },
    },
    model: 'zai/glm-5.2',
    env: { ZHIPU_API_KEY: SECRET },
    listPrice: { input: 1.4, output: 4.4, cacheRead: 0.26, cacheWrite: 0 },
  },
  {
    use: 'codex',
    plans: { call: /^update_plan$/, input: { plan: [{ step: 'Fix it', status: 'in_progress' }] } },
    model: 'gpt-5',
    takesImages: true,
    env: { OPENAI_API_KEY: SECRET },
    listPrice: { input: 1.25, output: 10, cacheRead: 0.125, cacheWrite: 0 },
    variable: 'STEWARD_TEST_CODEX',
  },
  {
    use: 'claude',
    plans: {
      call: /^TodoWrite$/,
      input: { todos: [{ content: 'Fix it', status: 'in_progress', activeForm: 'Fix it' }] },
    },
    model: 'claude-sonnet-4-5',
    takesImages: true,
    env: { ANTHROPIC_API_KEY: SECRET },
    listPrice: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
    variable: 'STEWARD_TEST_CLAUDE',
  },
];

/** Skips the test or suite where the agent is not installed. In CI it fails instead. */
export function agentOf({ use, model, env, variable }: Subject, context: Context) {
  const program = variable && process.env[variable];
  if (variable && !program) {
    assert.ok(!process.env.CI, `In CI, ${variable} must name the adapter's program.`);
    context.skip();
  }
  return { use, model, env, command: program ? [program] : undefined };
}
