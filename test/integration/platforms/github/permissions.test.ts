import assert from 'node:assert/strict';
import { idOf, permit, useStage } from './stage.ts';

describe('missing permissions on GitHub', () => {
  let github, connect, source;
  useStage((stage) => ({ github, connect, source } = stage));

  const named = async (checked, allow = []) =>
    (await checked.missingPermissions(allow)).map((message) => /"(.+)"/.exec(message)?.[1]);

  it('are found by trying for a fine-grained token', async () => {
    github.addToTeam('acme/core', 'owner');
    github.faults.forbidCheckRuns();
    assert.deepEqual(await named(source, ['owner', 'team:acme/core']), []);
    github.faults.fail({ path: /\/(actions\/runs|pulls)$/ }, 403, 'Resource not accessible');
    assert.deepEqual(await named(source, ['team:acme/hidden']), [
      'Pull requests: write',
      'Actions: read',
      'Members: read',
    ]);
    assert.deepEqual([github.issues(), github.pulls(), github.branches()], [[], [], ['main']]);
  });

  it("are all writes for an outside collaborator's fine-grained token, with the token that works", async () => {
    github.faults.readOnlyToken();
    assert.deepEqual(await named(source), [
      'Contents: write',
      'Issues: write',
      'Pull requests: write',
      'repo',
    ]);
  });

  it('are found for a token that may read issues but not write them, unless it only merges', async () => {
    github.faults.readOnlyToken({ path: '/issues' });
    assert.deepEqual(await named(source), ['Issues: write']);
    assert.deepEqual(await named(await connect({ onlyMerges: true })), []);
  });

  it('are only a warning where just a rerun needs them', async () => {
    github.faults.readOnlyToken({ path: /rerun-failed-jobs$/ });
    assert.deepEqual(await named(source), []);
    assert.match((await source.setupWarnings()).join(), /cannot rerun.*"Actions: write"/);
  });

  it('are not made up when issues are switched off, which is named wherever it shows', async () => {
    const issue = await github.as('owner').openIssue('one');
    assert.deepEqual(await source.setupWarnings(), []);
    await github.as('owner').changeSettings({ has_issues: false });
    assert.deepEqual(await named(source), []);
    assert.match((await source.setupWarnings())[0], /Issues are switched off in acme\/docs/);
    await assert.rejects(source.send({ key: 'k', to: { thread: idOf(issue) }, text: 'x' }, permit), {
      fault: { kind: 'gone' },
      message: /switched off.*Settings/,
    });
  });

  it('are not made up from a rate limit', async () => {
    github.faults.retryAfter({}, { seconds: 60 });
    await assert.rejects(named(source), /rate limit/);
  });

  it("are read from a classic token's scopes", async () => {
    const withScopes = (scopes) => {
      github.faults.addHeaders({ path: '/user', times: 1 }, { 'x-oauth-scopes': scopes });
      return connect();
    };
    assert.deepEqual(await named(await withScopes('gist, repo')), []);
    assert.deepEqual(await named(await withScopes(''), ['team:acme/hidden']), ['repo', 'read:org']);
  });

  it("are read from an App's installation", async () => {
    const app = github.installApp();
    const asApp = await connect({ app: { id: app.id, privateKey: app.privateKey, onToken() {} } });
    assert.deepEqual(await named(asApp), []);
    app.permissions.contents = 'read';
    delete app.permissions.checks;
    assert.deepEqual(await named(asApp, ['team:acme/core']), [
      'Contents: write',
      'Checks: read',
      'Members: read',
    ]);
  });
});
