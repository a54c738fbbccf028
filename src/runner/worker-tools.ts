import type { ControlApi, ToolAnswer, ToolCall, TurnId } from './control-api.ts';
import { excerpt } from './excerpt.ts';
import type { JobCaller, Jobs } from './jobs.ts';
import { workerTools } from './tool-schemas.ts';
import { describeCarryOver } from './workspace/carry-over.ts';
import type { Workspace } from './workspace/index.ts';

export interface WorkerContext {
  readonly turn: TurnId;
  readonly control: ControlApi;
  readonly workspace: Workspace;
  readonly jobs: Jobs;
  readonly caller: JobCaller;
}

/** The runner serves the job tools and adds the commit to a `ready` report. The rest is control's. */
export async function callWorkerTool(context: WorkerContext, call: ToolCall): Promise<ToolAnswer> {
  const { turn, control, jobs, caller } = context;
  switch (call.tool) {
    case 'job_start': {
      const { command, port } = workerTools.job_start.input.parse(call.input);
      return jobs.start(command, port, caller);
    }
    case 'job_output':
      return jobs.output(workerTools.job_output.input.parse(call.input).job);
    case 'job_kill':
      return jobs.kill(workerTools.job_kill.input.parse(call.input).job);
    default: {
      const ready = call.tool === 'report' && workerTools.report.input.parse(call.input).state === 'ready';
      return ready ? reportReady(context, call) : control.callTool(turn, call);
    }
  }
}

async function reportReady({ turn, control, workspace }: WorkerContext, call: ToolCall): Promise<ToolAnswer> {
  const uncommitted = await workspace.uncommitted();
  if (uncommitted.length > 0) {
    const paths = excerpt(uncommitted.join('\n'), 2000);
    return {
      refused: true,
      text: `You have uncommitted changes. Commit or discard them, then report again:\n${paths}`,
    };
  }
  const overlooked = await workspace.changedLeftovers();
  if (overlooked.length > 0) {
    const paths = excerpt(overlooked.join('\n'), 2000);
    return {
      refused: true,
      text: `Git overlooks what \`prepare\` made, so these new or changed files are in no commit. Commit with \`git add -f\` any that belong to the work, leave the others, then report again:\n${paths}`,
    };
  }
  const carried = await workspace.carryOver();
  if (carried?.outcome === 'conflict') return { refused: true, text: describeCarryOver(carried) };
  await workspace.handInLfs((pointer, content) => control.handInLfs(turn, pointer, content));
  const commit = await workspace.handIn((head, bundle) => control.handIn(turn, head, bundle));
  const answer = await control.callTool(turn, { ...call, commit });
  if (!carried) return answer;
  const advice = 'If your summary no longer holds, report again.';
  return { ...answer, text: `${answer.text}\n\n${describeCarryOver(carried)} ${advice}` };
}
