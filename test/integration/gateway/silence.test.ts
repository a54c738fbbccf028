import assert from 'node:assert/strict';
import { modelEndpoint } from '../../../src/gateway/index.ts';
import { Progress } from '../../../src/runner/agent/progress.ts';
import { TurnModel } from '../../../src/runner/turn-model.ts';
import { formats } from '../../support/model/index.ts';
import { gatewayRig, samples, streaming } from './rig.ts';

describe('a silent turn behind the gateway', () => {
  const rig = gatewayRig();

  it('waits for the model if the provider hangs, and is otherwise over its budget', async () => {
    const { gateway, meter } = await rig.turn('chat');
    const agent = { use: 'opencode', model: samples.chat.model, baseUrl: rig.provider.url, env: {} };
    const control = { admitRequest: meter.admit, recordRequest: (_, request) => meter.record(request) };
    const turn = { id: { ticket: 'T-1', epoch: 1 }, root: '', progress: new Progress(), end: assert.fail };
    const model = new TurnModel(turn, { control, redact: String });
    const grant = gateway.grant(modelEndpoint(agent), model.meter());
    await model.agentStarted(grant, {});
    const overBudget = { kind: 'overBudget', budget: 'silence' };
    assert.deepEqual(model.endingAfterSilence(60_000), overBudget);

    let stream;
    rig.provider.mishaps.push((response) => (stream = streaming(response)).write(': keep-alive\n\n'));
    const answer = await fetch(grant.baseUrl + samples.chat.path, {
      method: 'POST',
      headers: { authorization: `Bearer ${grant.token}` },
      body: JSON.stringify(samples.chat.body),
    });
    const chunks = answer.body.getReader();
    await chunks.read();
    assert.deepEqual(model.endingAfterSilence(60_000), {
      kind: 'modelFailed',
      fault: { kind: 'passing', status: 504, reason: 'It began no answer within 60 s (budgets.silence).' },
      wasAnswered: false,
    });

    stream.write(formats.chat.stream({ text: 'Hello' }, {}).start.join(''));
    await chunks.read();
    assert.deepEqual(model.endingAfterSilence(60_000), overBudget);
    await grant.revoke();
  });
});
