import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Checkout } from '../../git/remote.ts';
import type { InProcessStage } from './stage.ts';

/** For what the stand-in's driver cannot commit: links and gitlinks. Its git blocks this process, so it goes by the disk. */
export function personClone({ github, steward }: InProcessStage, name = 'acme/docs') {
  const clone = new Checkout(mkdtempSync(join(steward.dir, 'person-')));
  const { directory } = github.in(name).record.git;
  clone.git('clone', '-c', 'user.name=Owner', '-c', 'user.email=owner@example.test', directory, '.');
  return clone;
}
