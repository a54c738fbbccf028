import assert from 'node:assert/strict';
import { type ScriptedModel, type Script, startScriptedModel } from '../test/support/model/index.ts';
import { acceptance } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, type Size, times } from './figure.ts';
import { agentsAtRest, endAgents } from './processes.ts';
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

/** Each round times a request that finds no warm agent, the script, and a request that finds one. */
export async function measure({ quick }: Size): Promise<Figure[]> {
  const count = quick ? 1 : 8;
  const model = await startScriptedModel(script);
  const straight = await StraightScript.open(model);
  const rounds: { rested: number[]; theirs: number; warm: number[] }[] = [];
  try {
    await withService({ agent: { ...model.settings, command: undefined } }, async (stage) => {
      // This warms up the service's code and the disk's cache, and gives the script Steward's own prompt.
      await throughSteward(stage);
      await straight.run(MENTION, promptTo(model, 'worker'));
      for (let round = 0; round < count; round++) {
        await endAgents(stage);
        const rested = await throughSteward(stage);
        const theirs = await straight.run(MENTION, promptTo(model, 'worker'));
        rounds.push({ rested, theirs, warm: await throughSteward(stage) });
      }
    });
  } finally {
    await straight.close();
    await model.close();
  }

  function figure(kind: 'warm' | 'rested', title: string): Figure {
    const [eyes, acknowledged, pulled, total] = [0, 1, 2, 3].map((step) =>
      duration(median(rounds.map((round) => round[kind][step]))),
    );
    const ratio = median(rounds.map((round) => round[kind][3] / round.theirs));
    return {
      title,
      measured: `${total} (${times(ratio)})`,
      baseline: `${duration(median(rounds.map(({ theirs }) => theirs)))} for a straight script`,
      target: 'at most 1.15×',
      met: ratio <= 1.15,
      notes: [
        `When ${kind}, the eyes came after ${eyes}, the acknowledgement after ${acknowledged}, the pull request after ${pulled}.`,
      ],
    };
  }
  return [
    figure('warm', `mention to result reply with OpenCode, median of ${count} pairs`),
    figure('rested', 'the same after a rest, when no warm agent is left'),
  ];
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
  await agentsAtRest(stage);
  return moments.map((moment) => moment - start);
}

function promptTo({ requests }: ScriptedModel, role: string): string {
  return requests.find((request) => request.role === role)?.prompt ?? assert.fail(`No ${role} was asked`);
}
