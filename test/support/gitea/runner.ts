import assert from 'node:assert/strict';
import { eventually } from '../eventually.ts';
import type { Gitea } from './index.ts';

/** Plays an Actions runner: takes the repository's next job, and fails it with this log. */
export async function failNextJob(gitea: Gitea, lines: string[]) {
  const headers = { 'content-type': 'application/json' };
  async function call(method: string, input: object) {
    const address = `${gitea.url}/api/actions/runner.v1.RunnerService/${method}`;
    const response = await fetch(address, { method: 'POST', headers, body: JSON.stringify(input) });
    const answer = await response.json();
    assert.ok(response.ok, `${method}: ${JSON.stringify(answer)}`);
    return answer;
  }
  const { token } = await gitea.as('owner').rest('POST', 'actions/runners/registration-token');
  const { runner } = await call('Register', { name: 'test', token, labels: ['test'] });
  Object.assign(headers, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token });
  const { id } = await eventually(async () => (await call('FetchTask', {})).task, { what: 'a job' });
  const time = new Date().toISOString();
  await call('UpdateLog', { taskId: id, rows: lines.map((content) => ({ time, content })), noMore: true });
  await call('UpdateTask', { state: { id, result: 'RESULT_FAILURE', startedAt: time, stoppedAt: time } });
}
