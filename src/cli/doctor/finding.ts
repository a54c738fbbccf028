import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { messageOf } from '../../domain/message-of.ts';

export interface DoctorFinding {
  readonly name: string;
  /** A `warning` does not keep Steward from starting. `skipped` follows the failure of something that it needs. */
  readonly state: 'ok' | 'warning' | 'failed' | 'skipped';
  /** Names the fix, unless it is `ok`. */
  readonly message: string;
}

export const ok = (name: string, message: string): DoctorFinding => ({ name, state: 'ok', message });

export function failure(name: string, error: unknown): DoctorFinding {
  return { name, state: 'failed', message: messageOf(error) };
}

/** A check says what it found, or throws what is wrong. */
export function attempt(name: string, check: () => Promise<string>): Promise<DoctorFinding> {
  return check().then(
    (message) => ok(name, message),
    (error: unknown) => failure(name, error),
  );
}

/** A sandbox or server that opened on the service's own directory would kill what the service runs there. */
export async function inScratch<Result>(check: (directory: string) => Promise<Result>): Promise<Result> {
  const directory = await mkdtemp(path.join(tmpdir(), 'steward-doctor-'));
  try {
    return await check(directory);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
