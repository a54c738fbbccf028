import path from 'node:path';
import type { RepositoryKey } from '../domain/repository.ts';

export type StatePaths = Record<
  'ledger' | 'logs' | 'mirror' | 'mirrors' | 'tickets' | 'router' | 'sandbox',
  string
>;

/** Where things live in the state directory. */
export function statePaths(stateDir: string): StatePaths {
  return {
    ledger: path.join(stateDir, 'ledger.db'),
    logs: path.join(stateDir, 'logs'),
    mirror: path.join(stateDir, 'mirror.git'),
    mirrors: path.join(stateDir, 'mirrors'),
    tickets: path.join(stateDir, 'tickets'),
    router: path.join(stateDir, 'router'),
    sandbox: path.join(stateDir, 'sandbox'),
  };
}

export function mirrorPath(stateDir: string, key: RepositoryKey): string {
  const { mirror, mirrors } = statePaths(stateDir);
  // Where release 0.1.0 kept its one mirror.
  return key === 'github' ? mirror : path.join(mirrors, `${key.replace(':', '-')}.git`);
}
