import assert from 'node:assert/strict';
import steward from '../../../src/runner/agent/profiles/opencode-plugin.ts';

describe("Steward's plugin for OpenCode", () => {
  const hooks = steward({ directory: '/session' }, { checkout: '/$&/repo', shell: { set: {}, unset: [] } });
  const adjusted = (tool: string, args: Record<string, unknown>) => {
    hooks['tool.execute.before']({ tool, sessionID: 'one' }, { args });
    return args;
  };

  it('takes a relative or missing path from the checkout, and leaves the rest', () => {
    assert.deepEqual(adjusted('grep', { pattern: 'a' }), { pattern: 'a', path: '/$&/repo' });
    assert.deepEqual(adjusted('bash', { workdir: 'docs' }), { workdir: '/$&/repo/docs' });
    assert.deepEqual(adjusted('write', { filePath: '/tmp/a' }), { filePath: '/tmp/a' });
    assert.deepEqual(adjusted('steward_review', { path: 'a.md' }), { path: 'a.md' });
  });

  it('does so for the files of a patch, but not within their text', () => {
    const patch = (dir: string) =>
      [
        `*** Add File: ${dir}a.md`,
        '+*** Delete File: quoted.md',
        `*** Update File: ${dir}b.md`,
        `*** Move to: ${dir}c.md`,
        `*** Delete File: ${dir}d.md`,
      ].join('\n');
    assert.deepEqual(adjusted('apply_patch', { patchText: patch('') }), { patchText: patch('/$&/repo/') });
  });
});
