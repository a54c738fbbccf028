import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { toFailFastScript } from '../../../../src/runner/workspace/script.ts';

describe('a command of several lines', () => {
  async function run(command) {
    const script = await toFailFastScript(command);
    const { status, stdout } = spawnSync('/bin/sh', ['-c', script], { encoding: 'utf8' });
    return [status, stdout];
  }

  for (const [failing, status] of [
    ['! true', 1],
    ['false && true', 1],
    ['false; true', 1],
    ['(exit 3) &&\n  true # a note\n\n# another', 3],
    ['! echo \\\n  a >/dev/null', 1],
    ['! grep -q a <<END\na\nEND', 1],
    ['if true; then\n  ! true\nfi', 1],
  ] as const) {
    it(`stops at ${JSON.stringify(failing)}`, async () => {
      assert.deepEqual(await run(`echo before\n${failing}\necho after\n`), [status, 'before\n']);
      assert.deepEqual(await run(`true\n${failing}\n`), [status, '']);
    });
  }

  for (const [command, output] of [
    ['cd /\nname=a\n! false\nfalse || true\necho $PWD$name', '/a\n'],
    ['if false\nthen echo a\nelse\n  echo b\nfi\nfor x in c d\ndo\n  echo $x\ndone', 'b\nc\nd\n'],
    ['while false\ndo :\ndone\ncase a in\n  a) echo a ;;\nesac', 'a\n'],
    ['echo a \\\n  b |\n  cat\necho "c\nd" $(\necho e\n)', 'a b\nc\nd e\n'],
    ["cat <<'END'\n! a\n\n}\nEND\n# it's a note \\\necho b", '! a\n\n}\nb\n'],
    ['say()\n{\n  echo a\n}\nsay &\nwait $!', 'a\n'],
    ['set +e\n(exit 3)\necho $?', '3\n'],
  ]) {
    it(`runs ${JSON.stringify(command)}`, async () => assert.deepEqual(await run(command), [0, output]));
  }
});
