import type { Answer, Tool } from './formats/format.ts';
import type { Step } from './script.ts';

export const fullName = ({ name, namespace }: Tool) => (namespace ? `${namespace}.${name}` : name);

/** Each agent spells its tools, and Steward's, in its own way. Throws if the step's tool is not on offer. */
export function answerFor(step: Exclude<Step, { fail: number }>, tools: Tool[]): Answer {
  if ('say' in step) return { text: step.say };
  const spellings = spellingsOf(step);
  for (const [spelling, input] of spellings) {
    const tool = tools.find((tool) => spelling.test(fullName(tool)));
    if (tool) return { tool, input };
  }
  throw new Error(
    `The script calls ${spellings[0][0]}, which is not among ${tools.map(fullName).join(', ')}`,
  );
}

function spellingsOf(step: Exclude<Step, { fail: number } | { say: string }>): [RegExp, object][] {
  if ('call' in step) return [[step.call, step.input]];
  if ('tool' in step) {
    return [
      [new RegExp(`steward[_.]+${step.tool}$`), step.input],
      [new RegExp(`^${step.tool}$`), step.input],
    ];
  }
  if ('shell' in step) {
    return [
      [/^bash$/i, { command: step.shell, description: 'Run a command' }],
      [/^exec_command$/, { cmd: step.shell, yield_time_ms: 30_000 }],
    ];
  }
  const task = { description: 'Look into it', prompt: step.subagent };
  return [
    [/^task$/, { ...task, subagent_type: 'general' }],
    [
      /^(Agent|Task)$/,
      { ...task, subagent_type: 'general-purpose', model: 'haiku', run_in_background: false },
    ],
    [/spawn_agent$/, { message: step.subagent }],
  ];
}
