import { createHash, timingSafeEqual } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { type RunnerTokens, tokenVariable, UNNAMED } from '../../config/runner-tokens.ts';

/** Whether `offered` is this runner's token. The one without a name belongs to the first runner that uses it. */
export function isRunnerToken(
  runner: string,
  offered: string,
  tokens: RunnerTokens,
  stateDir: string,
): boolean {
  const named = tokens.get(tokenVariable(runner));
  const token = named ?? tokens.get(UNNAMED);
  if (token === undefined || !timingSafeEqual(digest(offered), digest(token))) return false;
  return named !== undefined || firstHolder(token, runner, stateDir) === runner;
}

/** Synchronous, so that two runners that arrive together cannot both be the first. */
function firstHolder(token: string, runner: string, stateDir: string): string {
  const file = path.join(stateDir, 'runner-names', digest(token).toString('hex').slice(0, 16));
  if (!existsSync(file)) {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(`${file}.new`, runner);
    renameSync(`${file}.new`, file);
  }
  return readFileSync(file, 'utf8');
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
