import assert from 'node:assert/strict';
import { cp, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';

const root = path.join(import.meta.dirname, '..');

/** A copy of the built program, which a build during the campaign leaves alone, and which can be broken on purpose. */
export async function copyProgram({ withoutLooking }: { withoutLooking: boolean }) {
  const dir = await mkdtemp(path.join(tmpdir(), 'steward-program-'));
  const { files } = JSON.parse(await readFile(path.join(root, 'package.json'), 'utf8'));
  for (const name of ['package.json', ...files.filter((name: string) => !name.startsWith('docs'))]) {
    await cp(path.join(root, name), path.join(dir, name), { recursive: true });
  }
  await symlink(path.join(root, 'node_modules'), path.join(dir, 'node_modules'));
  if (withoutLooking) {
    await patch(path.join(dir, 'dist/app/outbox/send-reply.js'), 'source.find(outgoing)', 'undefined');
    await patch(path.join(dir, 'dist/app/triage/poll-source.js'), 'clean.ownPosts', 'undefined');
  }
  return { main: path.join(dir, 'dist/cli/main.js'), remove: () => rm(dir, { recursive: true }) };
}

async function patch(file: string, look: string, blind: string) {
  const code = await readFile(file, 'utf8');
  assert.ok(code.includes(look), `${file} no longer has ${look}. Bring this patch up to date.`);
  await writeFile(file, code.replace(look, blind));
}
