import { memoryLimits } from '../src/domain/memory.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, type Size, times } from './figure.ts';
import { arrival, withService } from './service.ts';

const noteText = (number: number): string =>
  `Rule ${number}: `.padEnd(memoryLimits.total / memoryLimits.count, 'x');

/** From the comment to its answer's arrival at the forge, by webhook. Each `remember` takes the store's last place. */
export function measure({ quick }: Size): Promise<Figure[]> {
  const count = quick ? 3 : 20;
  return withService({}, async (stage) => {
    for (let number = 1; number < memoryLimits.count; number++)
      await answered(stage, `remember: ${noteText(number)}`, `Noted as M-${number}.`);
    const [help, remember, memories]: number[][] = [[], [], []];
    for (let number = memoryLimits.count; remember.length < count; number++) {
      help.push(await answered(stage, 'help', 'Here is what'));
      remember.push(await answered(stage, `remember: ${noteText(number)}`, `Noted as M-${number}.`));
      memories.push(await answered(stage, 'memories', `${memoryLimits.total} of ${memoryLimits.total}`));
      await answered(stage, `forget M-${number}`, 'Forgot');
    }
    return Object.entries({ remember, memories }).map(([name, samples]) => ({
      title: `\`${name}\` to its answer at a full store, median of ${count}`,
      measured: `${duration(median(samples))} (${times(median(samples) / median(help))})`,
      baseline: `${duration(median(help))} for \`help\``,
    }));
  });
}

async function answered(stage: Stage, command: string, expected: string): Promise<number> {
  const start = Date.now();
  const issue = await stage.github.as('owner').openIssue(null, { title: `@steward-bot ${command}` });
  const end = await arrival(stage, `/issues/${issue.number}/comments`);
  await issue.expectReply(expected);
  return end - start;
}
