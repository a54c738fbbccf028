import { noticePush, openPulls, retarget } from './pulls.ts';
import type { Account } from './records.ts';
import type { Repository } from './repository.ts';

/** Pull requests into the branch follow it. Those from it are closed, as if it had been deleted. */
export function renameBranch(repository: Repository, from: string, to: string, by: Account) {
  repository.git.run(['branch', '--move', from, to]);
  for (const [former, present] of repository.renamedBranches) {
    if (present === from) repository.renamedBranches.set(former, to);
  }
  repository.renamedBranches.set(from, to);
  if (repository.defaultBranch === from) repository.setDefaultBranch(to);
  for (const thread of openPulls(repository)) {
    if (thread.pull.base.ref === from) retarget(thread, { ...thread.pull.base, ref: to }, by, 'automatic');
  }
  noticePush(repository, by);
}
