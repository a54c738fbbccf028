import { messageOf } from '../../domain/message-of.ts';

export interface DoctorFinding {
  readonly name: string;
  /** A `warning` does not keep Steward from starting. `skipped` follows the failure of something that it needs. */
  readonly state: 'ok' | 'warning' | 'failed' | 'skipped';
  /** Names the fix, unless it is `ok`. */
  readonly message: string;
}

export function failure(name: string, error: unknown): DoctorFinding {
  return { name, state: 'failed', message: messageOf(error) };
}

/** A check says what it found, or throws what is wrong. */
export function attempt(name: string, check: () => Promise<string>): Promise<DoctorFinding> {
  return check().then(
    (message) => ({ name, state: 'ok', message }),
    (error: unknown) => failure(name, error),
  );
}
