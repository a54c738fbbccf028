import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { checkModels } from '../../../src/cli/doctor/models.ts';
import { parseSettings } from '../../../src/config/index.ts';
import { loadSecrets } from '../../../src/config/secrets.ts';
import { startScriptedAgent } from '../../support/agent/index.ts';
import { startScriptedModel } from '../../support/model/index.ts';
import { accept, acceptance } from '../../support/parts.ts';

const KEY = 'sk-of-the-provider';

describe("the doctor's sample message", () => {
  let model, dir;
  beforeEach(async () => {
    model = await startScriptedModel({ router: () => [{ tool: 'decide', input: acceptance }] }, { key: KEY });
    dir = mkdtempSync(path.join(tmpdir(), 'steward-doctor-test-'));
  });
  afterEach(() => {
    rmSync(dir, { recursive: true });
    return model.close();
  });

  async function findings({ agent = {}, router = {}, key = KEY } = {}) {
    const written = {
      github: { repository: 'acme/docs' },
      agent: { ...model.settings, env: ['MODEL_API_KEY'], sandbox: 'none', ...agent },
      router,
      policy: { allow: ['owner'] },
    };
    const settings = parseSettings(path.join(dir, 'steward.yaml'), JSON.stringify(written));
    const secrets = await loadSecrets(settings, { GITHUB_TOKEN: 'token-steward-bot', MODEL_API_KEY: key });
    const lines = [];
    for await (const { state, message } of checkModels(settings, secrets, ['agent', 'router']))
      lines.push(`${state}: ${message}`);
    assert.equal(existsSync(settings.stateDir), false);
    return lines;
  }

  it('is routed once, and its cost is given or called unknown', async () => {
    const routed = "ok: The router's model, scripted/model, decided a sample message: accept.";
    assert.deepEqual(await findings(), [`${routed} Its price is unknown.`]);
    assert.deepEqual(await findings({ agent: { price: { input: 1, output: 10 } } }), [
      `${routed} It cost $0.0024.`,
    ]);
    assert.equal(model.received.length, 2);
  });

  it("shows a rejected key in the provider's words, without the key", async () => {
    const [finding] = await findings({ key: 'sk-that-is-wrong' });
    assert.match(finding, /^failed: .*answered 401: Incorrect API key provided/);
    assert.doesNotMatch(finding, /that-is-wrong/);
  });

  it('asks for another model, not another key, when the answers call no tool', async () => {
    model.play({});
    assert.match(
      (await findings())[0],
      /^failed: .*called no tool.\nSet router.model to a model that can call/,
    );
  });

  it("goes to the worker's model too if that is another, which need only answer", async () => {
    const router = { model: 'scripted/small' };
    const then = (...steps) => model.play({ router: [{ tool: 'decide', input: acceptance }, ...steps] });
    then({ fail: 404, message: 'That model was retired' });
    assert.match(
      (await findings({ router })).join('\n'),
      /^ok: .*small.*\nfailed: The worker's .*was retired/,
    );
    assert.deepEqual(
      model.received.map(({ body }) => JSON.parse(body).model),
      ['small', 'model'],
    );
    then();
    assert.match((await findings({ router }))[1], /^ok: The worker's model, scripted\/model, answered/);
  });

  it('starts the agent where only that can call the model', async () => {
    const scripted = await startScriptedAgent();
    try {
      scripted.onEval((turn) => (turn.cost(0.25), accept(turn)));
      const agent = { ...scripted.settings, model: undefined, baseUrl: undefined };
      assert.match(
        (await findings({ agent })).join('\n'),
        /^ok: [^\n]*accept. It cost \$0.25, by the agent's own count.$/,
      );
    } finally {
      await scripted.close();
    }
  });
});
