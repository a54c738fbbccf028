import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { type ProgramCall, runProgram } from '../../../src/platforms/run-program.ts';
import { parseStat, readProc } from '../../../src/runner/sandbox/process-tree.ts';
import { eventually } from '../../support/eventually.ts';

const env = { PATH: process.env.PATH ?? '' };

async function run(argv: ProgramCall['argv'], call: Partial<ProgramCall> = {}) {
  const [out, err]: Buffer[][] = [[], []];
  const into = (chunks: Buffer[]) => (chunk: Buffer) => void chunks.push(chunk);
  const code = await runProgram({ argv, cwd: '/', env, stdout: into(out), stderr: into(err), ...call });
  const bytes = Buffer.concat(out);
  return { code, bytes, stdout: bytes.toString(), stderr: Buffer.concat(err).toString() };
}

describe('running a program', () => {
  const awkward = `it's "$(echo no)" \`echo no\` $HOME \\ \\' %s * ; -n\n\t\u0001\u0081 é 日本語 🙂\n`;

  it('passes arguments, variables and input on as they are', async () => {
    const script = 'printf "%s|%s|%s|" "$1" "$2" "$WORD"; cat; printf oops >&2; exit 3';
    const call = { env: { ...env, WORD: awkward }, input: awkward };

    const { code, stdout, stderr } = await run(['sh', '-c', script, 'sh', awkward, ''], call);

    assert.deepEqual([code, stdout, stderr], [3, `${awkward}||${awkward}|${awkward}`, 'oops']);
  });

  it('gives back any input whole: with a NUL, long, or a stream', async () => {
    const random = randomBytes(300_000);
    for (const input of ['', 'a\0b', 'x'.repeat(60_000), 'x'.repeat(300_000)])
      assert.equal((await run(['cat'], { input })).stdout, input);
    assert.ok((await run(['cat'], { input: Readable.from([random]) })).bytes.equals(random));
    assert.ok((await run(['cat', '/bin/sh'])).bytes.equals(readFileSync('/bin/sh')));
  });

  it('leaves nothing of one call to the next, nor to those beside it', async () => {
    await run(['true'], { cwd: '/tmp', env: { ...env, SECRET: 'hush' }, input: 'echo unread\n' });
    const numbers = Array.from({ length: 12 }, (_, number) => number);

    const results = await Promise.all(
      numbers.map((number) => run(['sh', '-c', `echo ${number} "$SECRET" "$(pwd)"; cat; exit ${number}`])),
    );

    assert.deepEqual(
      results.map(({ code, stdout }) => [code, stdout]),
      numbers.map((number) => [number, `${number}  /\n`]),
    );
  });

  it('ends what a program leaves running, which could write into the output of the next', async () => {
    const { code, stdout } = await run(['sh', '-c', 'sleep 20 & echo $!; exit 128']);

    assert.equal(code, 128);
    await eventually(() => !parseStat(readProc(parseInt(stdout), 'stat')), {
      what: 'its child to die',
      timeout: 5000,
    });
    assert.equal((await run(['echo', 'well'])).stdout, 'well\n');
  });

  it('throws if the program or its directory is missing, or its shell dies', async () => {
    await assert.rejects(run(['no-such-program']), /Cannot start no-such-program/);
    await assert.rejects(run(['true'], { cwd: '/no/such/place' }), /Cannot start true in \/no\/such\/place/);
    await assert.rejects(run(['sh', '-c', 'kill -9 0']), /ended before/);
    assert.equal((await run(['echo', 'well'])).stdout, 'well\n');
  });

  for (const [way, input] of [
    ['by a shell', () => ''],
    ['directly', () => Readable.from([])],
  ] as const) {
    it(`kills what it has started when it is called off, ${way}`, async () => {
      const stop = new AbortController();
      let printed = '';
      const stdout = (chunk: Buffer) => (printed += chunk).includes('\n') && stop.abort(new Error('Enough.'));
      const script = 'sleep 600 & echo $!; printf %100s; wait';

      const running = run(['sh', '-c', script], { input: input(), stdout, signal: stop.signal });

      await assert.rejects(running, /Enough/);
      await eventually(() => !parseStat(readProc(parseInt(printed), 'stat')), { what: 'its child to die' });
    });
  }
});
