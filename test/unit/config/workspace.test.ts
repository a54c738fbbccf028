import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';

const read = (env: string) =>
  parseSettings(
    'steward.yaml',
    `github: { repository: a/b }\npolicy: { allow: [owner] }\nagent: { model: a/b }\nworkspace:\n  env:\n    ${env}\n`,
  ).workspace.env;

describe('workspace.env', () => {
  it('takes numbers, switches and empty values as the text that was written', () => {
    assert.deepEqual(read(`{ CI: true, JOBS: 2, EMPTY: "", FLAGS: '-rpath $ORIGIN' }`), {
      CI: 'true',
      JOBS: '2',
      EMPTY: '',
      FLAGS: '-rpath $ORIGIN',
    });
    assert.equal(read(''), undefined);
  });

  it('refuses, with the line and the fix, what it would misread or must not set', () => {
    for (const [written, message] of [
      ['- CI=true', /:5: workspace.env must hold variables, each as "NAME: value"/],
      ['CI=true', /workspace.env must hold variables/],
      ['{ CI=true }', /workspace.env.CI is no name of a variable/],
      ['DEBUG:', /:6: workspace.env.DEBUG is missing. Give its value, or ""/],
      ['PYTHON: 3.10', /:6: workspace.env.PYTHON .* 3.1. Put it in quotes/],
      ['PYTHONPATH: $PWD/src', /:6: workspace.env.PYTHONPATH names a variable/],
      ['GOPATH: ~/go', /:6: workspace.env.GOPATH starts with ~/],
      ['A: "a\\0b"', /control character/],
      ['NPM_TOKEN: abc', /:6: workspace.env.NPM_TOKEN is named like a secret/],
      ['DB: postgres://me:hunter2@db/app', /:6: This looks like a secret/],
      ['STEWARD_X: a', /Steward's own secrets/],
      ['https_proxy: ""', /is set by the sandbox.*agent.hosts/],
      ['PATH: /opt/bin', /is set by the sandbox/],
      ['HOME: /root', /is set by the sandbox/],
      ['SSL_CERT_FILE: ca.pem', /is set by the sandbox/],
    ] as const) {
      assert.throws(() => read(written), message, written);
    }
  });
});
