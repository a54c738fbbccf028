import assert from 'node:assert/strict';
import { type ScriptedModel, type Script, startScriptedModel } from '../test/support/model/index.ts';
import { acceptance } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, type Size, times } from './figure.ts';
import { arrival, withService } from './service.ts';
import { StraightScript } from './straight-script.ts';

const MENTION = '@steward-bot add a note';

const script: Script = {
  router: () => [{ tool: 'decide', input: acceptance }],
  worker: () => [
    { shell: 'echo note > docs/note.md && git add -A && git commit -qm "Add a note"' },
    { tool: 'report', input: { state: 'ready', summary: 'Added a note.' } },
  ],
};

export async function measure({ quick }: Size): Promise<Figure> {
  const count = quick ? 1 : 20;
  const model = await startScriptedModel(script);
  const straight = await StraightScript.open(model);
  const pairs: { ours: number[]; theirs: number }[] = [];
  try {
    await withService({ agent: { ...model.settings, command: undefined } }, async (stage) => {
      // The first pair warms both up, and gives the script Steward's own prompts.
      for (let pair = 0; pair <= count; pair++) {
        const ours = await throughSteward(stage);
        const prompts = { router: model.received[0].body, worker: promptTo(model, 'worker') };
        const theirs = await straight.run(MENTION, prompts);
        if (pair > 0) pairs.push({ ours, theirs });
      }
    });
  } finally {
    await straight.close();
    await model.close();
  }

  const [eyes, acknowledged, pulled, total] = [0, 1, 2, 3].map((step) =>
    duration(median(pairs.map(({ ours }) => ours[step]))),
  );
  const ratio = median(pairs.map(({ ours, theirs }) => ours[3] / theirs));
  return {
    title: `mention to result reply with OpenCode, median of ${count} pairs`,
    measured: `${total} (${times(ratio)})`,
    baseline: `${duration(median(pairs.map(({ theirs }) => theirs)))} for a straight script`,
    target: 'at most 1.15×',
    met: ratio <= 1.15,
    notes: [
      `The eyes came after ${eyes}, the acknowledgement after ${acknowledged}, the pull request after ${pulled}.`,
    ],
  };
}

/** Gives the milliseconds from the mention to each of its four writes. */
async function throughSteward(stage: Stage): Promise<number[]> {
  const { github, steward } = stage;
  const pulls = github.pulls().length;
  const start = Date.now();
  const issue = await github.as('owner').openIssue(MENTION);
  const moments = [
    await arrival(stage, `/issues/${issue.number}/reactions`),
    await arrival(stage, `/issues/${issue.number}/comments`),
    await arrival(stage, '/pulls', pulls + 1),
    await arrival(stage, `/issues/${issue.number}/comments`, 2),
  ];
  await steward.expectTicket(issue, { stage: 'review' });
  await steward.settled();
  return moments.map((moment) => moment - start);
}

function promptTo({ requests }: ScriptedModel, role: string): string {
  return requests.find((request) => request.role === role)?.prompt ?? assert.fail(`No ${role} was asked`);
}
