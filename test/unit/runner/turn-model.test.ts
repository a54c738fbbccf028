import assert from 'node:assert/strict';
import { Progress } from '../../../src/runner/agent/progress.ts';
import { TurnModel } from '../../../src/runner/turn-model.ts';

describe("a turn's model", () => {
  it("is its repository's own where the terms name one, for the agent and the gateway alike", () => {
    const agent = {
      use: 'opencode',
      model: 'local/usual',
      baseUrl: 'http://127.0.0.1:9/v1',
      env: {},
      hosts: [],
    };
    const granted = [];
    const grant = ({ model, price }) => (
      granted.push([model, price]),
      { baseUrl: agent.baseUrl, token: 'token' }
    );
    const options = { agent, agentWith: (choice) => ({ ...agent, ...choice }), gateway: { grant } };
    const launched = (choice) =>
      new TurnModel({ root: '.', progress: new Progress() }, options).open(choice).model;
    const price = { input: 1, output: 2 };

    assert.deepEqual(
      [launched(undefined), launched({ model: 'local/own', price })],
      ['local/usual', 'local/own'],
    );
    assert.deepEqual(granted, [
      ['usual', undefined],
      ['own', price],
    ]);
  });
});
