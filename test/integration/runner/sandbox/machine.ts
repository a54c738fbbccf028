import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { HostAccount } from '../../../../src/runner/sandbox/host-account.ts';

/** A made-up account. Files that start with `#!` are programs, `-> TARGET` is a link, and `~` is its home. */
export function makeOperator(files: Record<string, string>, variables: Record<string, string> = {}) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'steward-operator-')));
  const expand = (text: string) => text.replaceAll('~/', `${home}/`);
  for (const [path, content] of Object.entries(files)) {
    const file = join(home, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    if (content.startsWith('-> ')) fs.symlinkSync(expand(content.slice(3)), file);
    else fs.writeFileSync(file, expand(content), { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
  const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, expand(value)]));
  const operator = new HostAccount({ ...env, HOME: home });
  return { operator, home, remove: () => fs.rmSync(home, { recursive: true, force: true }) };
}
