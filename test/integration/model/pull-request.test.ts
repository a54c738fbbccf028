import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { walk } from './walk.ts';

const {
  MODEL_FORGE = 'github',
  MODEL_REPOSITORIES = '3',
  MODEL_SEED,
  MODEL_SEEDS,
  MODEL_STEPS,
} = process.env;

/** Chosen so that few steps reach all the situations below. If a change loses one, choose again. */
const usualSeeds = [3, 6, 17];
const situations = [
  'a merge',
  'a merge into a changed base',
  'no merge with no approval of its head',
  'no merge with no checks of its head',
  'no merge with an approval of another base',
  'no merge with a check of another base',
  'no merge with a check that is not green',
  'a delivery after a force-push',
  "a delivery after a person's push",
  'a delivery after a retargeting',
  'a delivery after a renaming',
  'a second branch',
  'an answer with no commit',
];

describe('a pull request that people and CI change at random', function () {
  const isUsual = !MODEL_SEED && !MODEL_SEEDS;
  const steps = isUsual ? 14 : Number(MODEL_STEPS ?? 30);
  const where = isUsual
    ? { forge: 'github', repositories: 1 }
    : { forge: MODEL_FORGE, repositories: Number(MODEL_REPOSITORIES) };
  assert.match(where.forge, /^(github|gitea)$/, 'MODEL_FORGE must be github or gitea');
  assert.ok(where.repositories >= 1, 'MODEL_REPOSITORIES must be a number, and at least 1');
  const newSeeds = Array.from({ length: Number(MODEL_SEEDS ?? 0) }, () => randomInt(1e9));
  const seeds = isUsual ? usualSeeds : MODEL_SEED ? [Number(MODEL_SEED)] : newSeeds;
  const reached = new Map<number, Set<string>>();
  this.timeout(steps * 15_000);

  for (const seed of seeds) {
    it(`keeps the invariants for ${steps} steps from seed ${seed}`, async () => {
      reached.set(seed, await walk({ seed, steps, ...where }));
    });
  }

  if (!isUsual) return;
  it('keeps them in each of three repositories', async () => {
    assert.ok((await walk({ seed: 1, steps: 4, forge: 'github', repositories: 3 })).has('a merge'));
  });

  it('has got into every situation that the invariants are about', async () => {
    for (const seed of seeds)
      if (!reached.has(seed)) reached.set(seed, await walk({ seed, steps, ...where }));
    const all = [...reached.values()].flatMap((found) => [...found]);
    assert.deepEqual(
      situations.filter((situation) => !all.includes(situation)),
      [],
    );
  });
});
