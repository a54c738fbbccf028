// Plays a service that runs one command in a sandbox, for tests that kill it or start it as another user.
import { openSandbox } from '../../../../src/runner/sandbox/index.ts';
import { startCommand } from '../../../../src/runner/workspace/command.ts';
import { removeTree } from '../../../../src/runner/workspace/directories.ts';

const { options, spec, user } = JSON.parse(process.argv[2]);
if (user) {
  process.setgroups?.([]);
  process.setgid?.(user);
  process.setuid?.(user);
}
const sandbox = await openSandbox(options);
const { output } = await (await startCommand(sandbox, spec)).result;
await removeTree(sandbox, spec.cwd);
await sandbox.close();
process.stdout.write(output);
