import assert from 'node:assert/strict';
import { cp, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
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
    await patch(dir, 'src/app/outbox/send-reply.ts', /source\d*\.find\(outgoing\d*\)/, 'undefined');
    await patch(dir, 'src/app/triage/poll-once.ts', /clean\d*\.ownPosts/, 'undefined');
    await patch(dir, 'src/app/schedules/earlier-work.ts', /await unfollowedPulls\d*\([^)]*\)/, '[]');
  }
  return { main: path.join(dir, 'dist/cli/main.js'), remove: () => rm(dir, { recursive: true }) };
}

/** In the bundle a comment with its path comes before each module, and a name may have gained a number. */
async function patch(dir: string, module: string, look: RegExp, blind: string) {
  const chunks = path.join(dir, 'dist/chunks');
  for (const name of await readdir(chunks)) {
    const parts = (await readFile(path.join(chunks, name), 'utf8')).split(
      /^(?=\/\/ (?:src|node_modules)\/)/m,
    );
    const at = parts.findIndex((part) => part.startsWith(`// ${module}\n`) && look.test(part));
    if (at >= 0)
      return writeFile(path.join(chunks, name), parts.with(at, parts[at].replace(look, blind)).join(''));
  }
  assert.fail(`${module} no longer has ${look}. Bring this patch up to date.`);
}
