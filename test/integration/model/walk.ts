import assert from 'node:assert/strict';
import { startGitHub } from '../../support/github/index.ts';
import { Chance } from './chance.ts';
import { holdClock, passTime, releaseClock } from './clock.ts';
import { Model } from './model.ts';
import { People } from './people.ts';
import { startSteward } from './steward.ts';

const mostMovesToRest = 60;

/** People take so many steps, and after each Steward gets no time, a little, or all that it wants. */
export async function walk(seed: number, steps: number) {
  holdClock();
  // Apart, so that one more turn of the worker does not change all that people do afterwards.
  const [chance, ofPeople, ofSteward] = ['pace', 'people', 'steward'].map(
    (who) => new Chance(`${seed} ${who}`),
  );
  const github = await startGitHub();
  const steward = await startSteward(github, ofSteward);
  const model = new Model(github);
  const people = new People(github, model, ofPeople);
  const story: string[] = [];

  async function poll() {
    if (story.at(-1) !== '    poll') story.push('    poll');
    await model.judging(steward.poll);
  }

  function move() {
    return model.judging(async () => {
      const done = await steward.move();
      if (done) story.push(`    ${done}`);
      return done;
    });
  }

  /** A thread that shows no change is read only in its turn, so rest takes a quiet poll for each thread. */
  async function rest() {
    const threads = () => github.issues().length + github.pulls().length;
    for (let quiet = 0, moves = 0; quiet < threads(); quiet++) {
      passTime(300_000);
      await poll();
      while (await move()) {
        assert.ok(++moves < mostMovesToRest, 'Steward does not come to rest');
        quiet = -1;
      }
    }
    model.judgeRest(await steward.openStages());
  }

  try {
    passTime(1000);
    await people.begin();
    await poll();
    for (let moves = 2 + chance.below(8); moves > 0; moves--) await move();
    for (let step = 1; step <= steps; step++) {
      passTime(chance.pick([0, 1000, 1000, 60_000]));
      const reviews = model.reviews.length;
      story.push(`${step}. ${await people.act(await steward.isWorking())}`);
      const [polls, moves, rests] = [!chance.oneIn(4), chance.below(4), chance.below(4)];
      // After a review it mostly rests, or the next step would undo what was lined up for a merge.
      if (rests < (model.reviews.length > reviews ? 3 : 1)) await rest();
      else {
        if (polls) await poll();
        for (let count = 0; count < moves; count++) await move();
      }
    }
    await rest();
    story.push('Last, close all that is open');
    await people.closeAll();
    await rest();
    return model.reached;
  } catch (error) {
    const again = `MODEL_SEED=${seed} MODEL_STEPS=${steps} npm run model`;
    throw new Error(`${error.message}\n\n${story.join('\n')}\n\nTo repeat it: ${again}`, { cause: error });
  } finally {
    if (process.env.MODEL_SEED) console.log(story.join('\n'));
    releaseClock();
    await steward.close();
    await github.close();
  }
}
