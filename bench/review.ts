import { eventually } from '../test/support/eventually.ts';
import { type Script, startScriptedModel } from '../test/support/model/index.ts';
import { acceptance } from '../test/support/parts.ts';
import { duration, type Figure, median, type Size, times } from './figure.ts';
import { agentsAtRest, memoryOfAgents } from './processes.ts';
import { arrival, withService } from './service.ts';
import { StraightScript } from './straight-script.ts';

const COMMENT = 'Please say more here.';

/** From a review comment to the worker's first model request, beside a cold start of the agent that resumes a session. */
export async function measure({ quick }: Size): Promise<Figure> {
  const count = quick ? 1 : 7;
  const asked: number[] = [];
  const script: Script = {
    router: () => [{ tool: 'decide', input: acceptance }],
    worker() {
      asked.push(Date.now());
      return [
        { shell: 'echo note >> docs/note.md && git add -A && git commit -qm "Add a note"' },
        { tool: 'report', input: { state: 'ready', summary: 'Added a note.' } },
      ];
    },
  };
  async function untilAsked(begin: () => Promise<unknown>): Promise<number> {
    const [start, earlier] = [Date.now(), asked.length];
    await begin();
    return (await eventually(() => asked[earlier], { what: 'a model request', timeout: 120_000 })) - start;
  }

  const model = await startScriptedModel(script);
  const straight = await StraightScript.open(model);
  const pairs: { ours: number; theirs: number; memory: number }[] = [];
  try {
    await withService({ agent: { ...model.settings, command: undefined } }, async (stage) => {
      const owner = stage.github.as('owner');
      const issue = await owner.openIssue('@steward-bot add a note');
      await arrival(stage, `/issues/${issue.number}/comments`, 2);
      const [pull] = stage.github.pulls();
      await straight.run('Add a note.', model.requests.at(-1).prompt);

      for (let pair = 1; pair <= count; pair++) {
        await agentsAtRest(stage);
        const memory = memoryOfAgents(stage);
        const ours = await untilAsked(() => owner.review(pull, { verdict: 'COMMENT', text: COMMENT }));
        await arrival(stage, `/issues/${pull.number}/comments`, pair);
        await agentsAtRest(stage);
        const theirs = await untilAsked(() => straight.resume(model.requests.at(-1).prompt));
        pairs.push({ ours, theirs, memory });
      }
    });
  } finally {
    await straight.close();
    await model.close();
  }

  const ratio = median(pairs.map(({ ours, theirs }) => ours / theirs));
  return {
    title: `review comment to the worker's first model request, median of ${count} pairs`,
    measured: `${duration(median(pairs.map(({ ours }) => ours)))} (${times(ratio)})`,
    baseline: `${duration(median(pairs.map(({ theirs }) => theirs)))} for OpenCode to start and resume`,
    target: 'at most 0.5×',
    met: ratio <= 0.5,
    notes: [`The largest warm agent held ${Math.max(...pairs.map(({ memory }) => memory))} MiB.`],
  };
}
