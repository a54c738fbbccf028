import assert from 'node:assert/strict';
import { Progress } from '../../../src/runner/agent/progress.ts';
import { watchTurn } from '../../../src/runner/watchdog.ts';

describe('the watchdog', () => {
  function watch(progress: Progress, budgets: { turn: number; silence: number }) {
    let unwatch: () => void;
    return new Promise((resolve) => (unwatch = watchTurn(progress, budgets, resolve))).finally(() =>
      unwatch(),
    );
  }

  it('takes a running tool call for a sign of life', async () => {
    const progress = new Progress();
    const passed = watch(progress, { silence: 1, turn: 30 });
    progress.note({ sessionUpdate: 'tool_call', toolCallId: 'a', title: 'npm test' });
    assert.equal(await passed, 'turn');
  });

  it('counts silence again once the call has ended', async () => {
    const progress = new Progress();
    const passed = watch(progress, { silence: 1, turn: 30_000 });
    progress.note({ sessionUpdate: 'tool_call', toolCallId: 'a', title: 'npm test' });
    setTimeout(
      () => progress.note({ sessionUpdate: 'tool_call_update', toolCallId: 'a', status: 'completed' }),
      20,
    );
    assert.equal(await passed, 'silence');
  });
});
