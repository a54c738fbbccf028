// Run by full-disk.test.ts, with a small disk mounted at the path that it is given.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { rm, statfs, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { eventually } from '../support/eventually.ts';
import { commit, report } from '../support/parts.ts';
import { Stage } from '../support/stage.ts';

const disk = process.argv[2];
const ballast = path.join(disk, 'ballast');
const stage = new Stage();
try {
  await stage.open({
    embedded: true,
    thrifty: true,
    settings: { agent: { sandbox: 'none' } },
    prepare: ({ steward }) => symlink(disk, steward.stateDir),
  });
  const { github, agent, steward } = stage;
  const { issue, id, turn } = await stage.working();
  await commit(turn);
  await report(turn, 'waiting', { question: 'Which page?' });
  await issue.expectReply('Which page?');
  await steward.settled();

  const { bsize, blocks } = await statfs(disk);
  assert.ok(bsize * blocks < 2 ** 28, `${disk} is not the small disk that this story fills.`);
  await assert.rejects(writeFile(ballast, Buffer.alloc(bsize * blocks)), { code: 'ENOSPC' });
  await eventually(() => /disk is full/.test(steward.output), { what: 'a write to fail' });
  await github.as('owner').comment(issue, 'The install guide.');

  const { problems, tickets } = await steward.json('status');
  assert.match(problems[0].message, /has 0 MB left\. Free some space/);
  assert.deepEqual([tickets[0].id, tickets.length], [id, 1]);

  await rm(ballast);

  const next = await agent.nextTurn();
  assert.match(next.prompt, /The install guide/);
  await report(next, 'ready');
  await issue.expectReply((await github.expectPullRequest()).url);
  await steward.settled();
  github.assertNothingElse();
  await eventually(async () => assert.deepEqual((await steward.status()).problems, []) ?? true);

  const readOnly = ['--dev-bind', '/', '/', '--ro-bind', disk, disk];
  const status = [process.execPath, steward.program, 'status'];
  const printed = execFileSync('bwrap', [...readOnly, ...status], { cwd: steward.dir, env: steward.env });
  assert.match(printed.toString(), /Problems\s+- Cannot write to the state directory/);
  console.log('The story ended.');
} catch (error) {
  console.error(stage.steward?.output.slice(-4000));
  throw error;
} finally {
  await stage.close();
}
