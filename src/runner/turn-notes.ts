import type { TurnEnding } from '../domain/turn.ts';
import type { Brief } from './control-api.ts';

/** Adds what only the runner knows, as a section of the prompt. */
export function withNotice(brief: Brief, heading: string, notice: string | undefined): Brief {
  if (notice === undefined) return brief;
  const told = (prompt: string): string => `${prompt}\n\n## ${heading}\n\n${notice}`;
  const { prompt, resume } = brief;
  return {
    ...brief,
    prompt: told(prompt),
    ...(resume && { resume: { ...resume, prompt: told(resume.prompt) } }),
  };
}

/** The transcript's last line, for an ending that needs one. */
export function describeEnding(ending: TurnEnding): string | undefined {
  switch (ending.kind) {
    case 'finished':
    case 'refused':
    case 'unprepared':
      return undefined;
    case 'cutShort':
      return 'The turn was cut short, so that a waiting message can be read.';
    case 'interrupted':
      return 'The turn was interrupted.';
    case 'overBudget':
      return ending.budget === 'turn'
        ? 'The turn ran out of time.'
        : 'The agent gave no sign of life for too long.';
    case 'capped':
      return `The turn was ended at a cost cap (budgets.${ending.cap}).`;
    case 'modelFailed':
      return `The model's provider failed: ${ending.fault.reason}`;
    case 'overLimit':
      return `The turn passed its limit of ${ending.allowed} (agent.limits.${ending.limit}).`;
    case 'putOff':
      return `The turn was put off: ${ending.reason}`;
    case 'failed':
      return `The turn failed: ${ending.reason}`;
  }
}
