import assert from 'node:assert/strict';
import { refusalIn } from '../../../src/git/push-failure.ts';
import { githubGitConventions } from '../../../src/platforms/github/conventions.ts';

const rejected = (verdict, said = '') => ({
  code: 1,
  stdout: `To x\n!\tabc:refs/heads/b\t[remote rejected] (${verdict})\nDone\n`,
  stderr: said && `remote: ${said}   \n`,
});
const failed = (stderr) => ({ code: 128, stdout: '', stderr });

describe('a failed push', () => {
  it("is tried again when the trouble is the remote's own", () => {
    for (const result of [
      rejected('failure', 'fatal error in commit_refs'),
      rejected(
        'Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.',
      ),
      rejected("cannot lock ref 'refs/heads/b': is at 1 but expected 2"),
      rejected('Internal Server Error'),
      failed(
        'remote: You have exceeded a secondary rate limit.\nfatal: The requested URL returned error: 403',
      ),
      failed('fatal: The requested URL returned error: 502'),
    ])
      assert.equal(refusalIn(result, githubGitConventions), undefined, JSON.stringify(result));
  });

  it('is final when the same push would meet it again', () => {
    for (const result of [
      rejected('pre-receive hook declined', 'error: File timeout.bin is 120 MB'),
      ...[
        'error: GH013: Repository rule violations found\nremote: Internal error',
        'error: GH001: Large files detected. File docs/Rate limit.psd is 120 MB',
        'FAILED',
        'Name a ticket in "Show an internal error page", and try again later.',
      ].map((said) => rejected('pre-receive hook declined', said)),
      rejected('refusing to allow an App to create or update workflow `.github/workflows/rate limit.yml`'),
      rejected('push declined due to repository rule violations', 'error: GH013'),
      rejected("cannot lock ref 'refs/heads/steward/b': 'refs/heads/steward' exists; cannot create it"),
      failed('error: RPC failed; HTTP 413 curl 22 The requested URL returned error: 413'),
    ])
      assert.notEqual(refusalIn(result, githubGitConventions), undefined, JSON.stringify(result));
  });
});
