import assert from 'node:assert/strict';
import { awaitNewStamp, holdClock, passTime, releaseClock } from '../../support/clock.ts';
import { startTestForge } from '../../support/forges.ts';
import { Chance } from './chance.ts';
import { Model } from './model.ts';
import { People } from './people.ts';
import { startSteward } from './steward.ts';

const mostMovesToRest = 60;
/** Ten minutes at the default interval, in which a conflict or a late check must be noticed. */
const mostPollsToNotice = 60;

export interface Walk {
  readonly seed: number;
  readonly steps: number;
  readonly forge: 'github' | 'gitea';
  readonly repositories: number;
}

/** People take so many steps, each in one repository, and after each Steward gets no time, a little, or all that it wants. */
export async function walk({ seed, steps, forge: name, repositories }: Walk) {
  if (name === 'github') holdClock();
  // Apart, so that one more turn of the worker does not change all that people do afterwards.
  const [chance, ofPeople, ofSteward, ofPlace] = ['pace', 'people', 'steward', 'place'].map(
    (who) => new Chance(`${seed} ${who}`),
  );
  const forge = await startTestForge(name, repositories);
  const steward = await startSteward(forge, ofSteward).catch(async (error: unknown) => {
    releaseClock();
    await forge.close();
    throw error;
  });
  const places = forge.repositories.map((repository) => {
    const model = new Model(repository);
    return { repository, model, people: new People(forge, repository, model, ofPeople) };
  });
  const story: string[] = [];

  /** Every repository's model judges every move, whichever it was meant for. */
  async function judged<T>(move: () => Promise<T>) {
    await forge.settled();
    const settling = () => move().finally(forge.settled);
    return places.reduce(
      (inner, { model }) =>
        () =>
          model.judging(inner),
      settling,
    )();
  }

  async function poll() {
    if (story.at(-1) !== '    poll') story.push('    poll');
    await judged(steward.poll);
  }

  function move() {
    return judged(async () => {
      const done = await steward.move();
      if (done) story.push(`    ${done}`);
      return done;
    });
  }

  async function judgeRest() {
    for (const { repository, model } of places) model.judgeRest(await steward.openStages(repository));
    return true;
  }

  /**
   * A thread that shows no change is read only in its turn, so rest takes a quiet poll for each thread.
   * Among several repositories it can take longer, and the model's rules may then be met as late as the manual allows.
   */
  async function rest() {
    const threads = () =>
      Math.max(...forge.repositories.map((each) => each.issues().length + each.pulls().length));
    const isExact = repositories === 1 && name === 'github';
    const mayTakeLonger = async (quiet: number) =>
      !isExact && quiet < mostPollsToNotice && !(await judgeRest().catch(() => false));
    await awaitNewStamp();
    for (let quiet = 0, moves = 0; quiet < threads() || (await mayTakeLonger(quiet)); quiet++) {
      passTime(isExact ? 300_000 : 10_000);
      await poll();
      while (await move()) {
        assert.ok(++moves < mostMovesToRest * repositories, 'Steward does not come to rest');
        quiet = -1;
      }
    }
    await judgeRest();
  }

  try {
    passTime(1000);
    await awaitNewStamp();
    for (const { people } of places) await people.begin();
    await poll();
    for (let moves = (2 + chance.below(8)) * repositories; moves > 0; moves--) await move();
    for (let step = 1; step <= steps; step++) {
      passTime(chance.pick([0, 1000, 1000, 60_000]));
      const { repository, model, people } = ofPlace.pick(places);
      const reviews = model.reviews.length;
      story.push(`${step}. In ${repository.repository}, ${await people.act(await steward.isWorking())}`);
      const [polls, moves, rests] = [!chance.oneIn(4), chance.below(4), chance.below(4)];
      // After a review it mostly rests, or the next step would undo what was lined up for a merge.
      if (rests < (model.reviews.length > reviews ? 3 : 1)) await rest();
      else {
        await forge.settled();
        if (polls) await poll();
        for (let count = 0; count < moves; count++) await move();
      }
    }
    await rest();
    story.push('Last, close all that is open');
    for (const { people } of places) await people.closeAll();
    await rest();
    return new Set(places.flatMap(({ model }) => [...model.reached]));
  } catch (error) {
    const again = `MODEL_FORGE=${name} MODEL_REPOSITORIES=${repositories} MODEL_SEED=${seed} MODEL_STEPS=${steps} npm run model`;
    const history = await steward.history();
    throw new Error(`${error.message}\n\n${story.join('\n')}\n\n${history}\n\nTo repeat it: ${again}`, {
      cause: error,
    });
  } finally {
    if (process.env.MODEL_SEED) console.log(story.join('\n'));
    releaseClock();
    await steward.close();
    await forge.close();
  }
}
