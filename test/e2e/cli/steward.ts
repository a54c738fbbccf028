import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';

const main = path.join(import.meta.dirname, '../../../dist/cli/main.js');

/** Runs the program with no variables but these. `said` grows as it prints. */
export function steward(file, args, env = {}) {
  const config = args.includes('--server') ? [] : ['--config', file];
  const child = spawn(process.execPath, [main, ...args, ...config], {
    env: { PATH: process.env.PATH, HOME: path.dirname(file), ...env },
  });
  const said = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (said[name] += text));
  return Object.assign(
    once(child, 'close').then(([status]) => ({ status, ...said })),
    { said },
  );
}
