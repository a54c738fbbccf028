import { parseArgs } from 'node:util';
import { startGitHub } from './index.ts';

function exitWith(error: unknown): never {
  console.error(`fake-github: ${error instanceof Error ? error.message : error}`);
  process.exit(1);
}

try {
  const { values } = parseArgs({
    options: { port: { type: 'string', default: '0' }, empty: { type: 'boolean' } },
  });
  if (!/^\d+$/.test(values.port)) throw new Error(`--port takes a number, not "${values.port}"`);
  const github = await startGitHub({ port: Number(values.port), empty: values.empty });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => github.close().catch(exitWith));
  console.log(`listening\n${github.url}`);
} catch (error) {
  exitWith(error);
}
