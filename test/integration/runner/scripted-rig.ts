import assert from 'node:assert/strict';
import { startScriptedAgent, type ScriptedAgentOptions } from '../../support/agent/index.ts';
import { openRig, type RigOptions } from './rig.ts';

type Options = ScriptedAgentOptions &
  Omit<RigOptions, 'agent'> & { prepared?: boolean; as?: Partial<RigOptions['agent']> };

/** Call it in a `describe`. Gives a function that opens a rig with the scripted agent, closed after each test. */
export function scriptedRigs(defaults: Options = {}) {
  const closers: (() => Promise<void>)[] = [];
  afterEach(async () => {
    for (const close of closers.splice(0)) await close();
  });

  return async (given: Options = {}) => {
    const options = { prepared: true, ...defaults, ...given };
    const agent = await startScriptedAgent(options);
    const rig = await openRig({ ...options, agent: { ...agent.settings, ...options.as } });
    closers.push(async () => {
      await rig.close();
      await agent.close();
      assert.deepEqual(agent.errors, []);
    });
    if (options.prepared) await rig.prepare();

    /** Starts a turn and waits until the agent has its prompt. */
    async function begin(signal?: AbortSignal) {
      const result = rig.turn(signal);
      return { result, turn: await agent.nextTurn() };
    }
    return { ...rig, agent, begin };
  };
}
