import type { Flags } from '../commands/options.ts';
import { checkSetUp, type DoctorFinding } from '../doctor/index.ts';
import { indented } from '../layout.ts';
import { print, printJson, withProgress } from '../terminal.ts';

export async function doctor({ config, json }: Flags): Promise<void> {
  const findings: DoctorFinding[] = [];
  const checks = checkSetUp(config, process.env);
  for (;;) {
    const next = await withProgress('Checking', () => checks.next());
    if (next.done) break;
    findings.push(next.value);
    const { state, name, message } = next.value;
    if (!json) print(`${state.padEnd(9)}${name.padEnd(13)}${indented(message, 22).trimStart()}`);
  }
  if (json) printJson(findings);
  const failed = findings.filter(({ state }) => state === 'failed');
  if (failed.length > 0) process.exitCode = failed[0]?.name === 'settings' ? 2 : 1;
}
