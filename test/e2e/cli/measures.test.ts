import assert from 'node:assert/strict';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { serveApi } from '../../integration/http/api/served-api.ts';
import { labelledDecision } from '../../support/labelled-router.ts';
import { startScriptedModel } from '../../support/model/index.ts';
import { trialsThatAccept } from '../../support/trials.ts';
import { steward } from './steward.ts';

describe('steward stats and eval', () => {
  const service = {};
  let api, model;
  before(async () => {
    api = await serveApi({}, service);
    service.trials = trialsThatAccept(api.filled.operator);
    model = await startScriptedModel({
      router: ({ prompt }) => [{ tool: 'decide', input: labelledDecision(prompt) }],
    });
  });
  after(() => Promise.all([model.close(), service.trials.close().then(() => api.close())]));

  const remote = (...args) =>
    steward(path.join(api.filled.directory, 'none.yaml'), [...args, '--server', api.origin], {
      STEWARD_TOKEN: api.token,
    });

  it('gives the same stats here and from afar', async () => {
    await api.filled.deliver((await api.filled.ticket(1)).id, 20);
    await api.filled.closePull('T-1', 20, 'merged');

    const [here, afar] = await Promise.all([steward(api.filled.file, ['stats']), remote('stats')]);

    assert.match(here.stdout, /1 opened, 1 merged, 0 closed.*\nacme\/docs +1 /s);
    assert.deepEqual(afar, here);
  });

  it("tries a draft with no service and no forge's token, and makes no state", async () => {
    const directory = path.join(api.filled.directory, 'elsewhere');
    const [file, draft] = ['steward.yaml', 'scope.md'].map((name) => path.join(directory, name));
    const agent = { ...model.settings, price: { input: 1, output: 10 } };
    mkdirSync(directory);
    writeFileSync(
      file,
      JSON.stringify({ github: { repository: 'acme/docs' }, agent, policy: { allow: ['owner'] } }),
    );
    writeFileSync(draft, '\ufeffLeave vendor/ alone.\r\n');

    const args = ['eval', '--limit', '10', '--prompt', `scope=${draft}`, '--min-accuracy', '100', '--json'];
    const { status, stdout, stderr } = await steward(file, args);

    assert.equal(status, 0, stderr);
    const { score, requests, cost } = JSON.parse(stdout);
    assert.deepEqual([score.right, requests, cost], [10, 10, 0.024]);
    assert.ok(model.requests.every(({ text }) => text.includes('Leave vendor/ alone.')));
    assert.equal(existsSync(path.join(directory, '.steward')), false);
  });

  it('asks both models in a comparison, and tries none that a written cap could not count', async () => {
    const file = path.join(api.filled.directory, 'models', 'steward.yaml');
    const agent = { ...model.settings, model: 'scripted/large', price: { input: 10, output: 100 } };
    const router = { model: 'scripted/small', price: { input: 1, output: 10 } };
    const rest = { github: { repository: 'acme/docs' }, policy: { allow: ['owner'] } };
    mkdirSync(path.dirname(file));
    writeFileSync(file, JSON.stringify({ ...rest, agent, router, budgets: { dailyCost: 10 } }));
    const tried = (name) => steward(file, ['eval', '--limit', '1', '--model', name, '--compare', '--json']);
    const before = model.bills.length;

    const [known, unknown] = await Promise.all([tried('scripted/large'), tried('scripted/new')]);

    const { score, inForce } = JSON.parse(known.stdout);
    assert.deepEqual([score.cost, inForce.cost], [0.024, 0.0024]);
    assert.deepEqual(
      model.bills.slice(before).map((bill) => bill.model),
      ['large', 'small'],
    );
    assert.match(unknown.stderr, /no price for scripted\/new. Name it as router.model/);
  });

  it('shows each wrong decision from afar, and exits with 3 below the minimum', async () => {
    const { status, stdout, stderr } = await remote('eval', '--only', 'talk/thanks', '--min-accuracy', '90');
    assert.equal(status, 3, stderr);

    assert.match(
      stdout,
      /^talk\/thanks\n.*Expected:? +ignore\n +Decided:? +accept.*Accuracy +0% \(0 of 1\)/s,
    );
  });
});
