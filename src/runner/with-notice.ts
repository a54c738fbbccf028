import type { Brief } from './control-api.ts';

/** Adds what only the runner knows, since it happened in the clone. */
export function withNotice(brief: Brief, notice: string | undefined): Brief {
  if (notice === undefined) return brief;
  const told = (prompt: string): string => `${prompt}\n\n## Your branch\n\n${notice}`;
  const { prompt, resume } = brief;
  return {
    ...brief,
    prompt: told(prompt),
    ...(resume && { resume: { ...resume, prompt: told(resume.prompt) } }),
  };
}
