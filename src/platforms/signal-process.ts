export function killProcess(pid: number): boolean {
  return signalProcess(pid, 'SIGKILL');
}

/** False when it has gone already, or is not ours. A negative id names a process group. */
export function signalProcess(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
