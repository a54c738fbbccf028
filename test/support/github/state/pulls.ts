import { isPull, stamp, type Account, type Pull, type PullThread } from './records.ts';
import type { Comparison, Repository } from './repository.ts';
import { closeThread, recordEvent, threadsClosedBy, touch } from './threads.ts';

export function changeOf({ repository, pull }: PullThread): Comparison {
  return repository.compare(pull.base.sha, pull.head.sha);
}

export function openPulls(repository: Repository): PullThread[] {
  return repository.threads.filter(isPull).filter((thread) => !thread.closed);
}

/** Makes a fork's commit readable in the repository that it is offered to. */
export function fetchCommit(repository: Repository, from: Repository, sha: string) {
  if (from !== repository) repository.git.run(['fetch', '--quiet', from.git.directory, sha]);
}

export function setHead({ repository, pull, number }: PullThread, sha: string) {
  fetchCommit(repository, pull.head.repository, sha);
  repository.git.run(['update-ref', `refs/pull/${number}/head`, sha]);
  pull.head.sha = sha;
}

export function markMerged(thread: PullThread, by: Account, sha: string) {
  const { repository, pull } = thread;
  pull.merge = { by, sha };
  recordEvent(thread, 'merged', by, { commit_id: sha, commit_url: `${repository.apiUrl}/commits/${sha}` });
  closeThread(thread, by);
  if (pull.base.ref !== repository.defaultBranch) return;
  for (const issue of threadsClosedBy(repository, thread.body)) closeThread(issue, by);
}

export function leaveQueue(thread: PullThread, by: Account) {
  if (!thread.pull.queued) return;
  thread.pull.queued = false;
  recordEvent(thread, 'removed_from_merge_queue', by);
  thread.repository.world.events.thread(thread, 'dequeued', by);
}

/** Reviews and checks stay as they are, and no workflow starts. */
export function retarget(thread: PullThread, base: Pull['base'], by: Account, how: 'byHand' | 'automatic') {
  const bases = { oldBase: thread.pull.base.ref, newBase: base.ref };
  leaveQueue(thread, by);
  thread.pull.base = base;
  const event = how === 'byHand' ? 'base_ref_changed' : 'automatic_base_change_succeeded';
  recordEvent(thread, event, by).bases = bases;
  thread.repository.world.events.thread(thread, 'edited', by);
}

/** A pull request that was stacked on a merged one moves to where that one went. */
function loseBase(thread: PullThread, by: Account) {
  const { repository, pull } = thread;
  const below = repository.threads
    .filter(isPull)
    .findLast(
      ({ pull: { merge, head } }) => merge && head.repository === repository && head.ref === pull.base.ref,
    );
  const sha = below && repository.branches.get(below.pull.base.ref);
  if (below && sha) return retarget(thread, { ref: below.pull.base.ref, sha }, by, 'automatic');
  recordEvent(thread, 'base_ref_deleted', by);
  closeThread(thread, by);
}

function followHead(thread: PullThread, by: Account) {
  const { head } = thread.pull;
  const [before, sha] = [head.sha, head.repository.branches.get(head.ref)];
  if (sha === before) return;
  if (!sha) {
    closeThread(thread, by);
    recordEvent(thread, 'head_ref_deleted', by);
    return;
  }
  leaveQueue(thread, by);
  setHead(thread, sha);
  touch(thread);
  thread.repository.world.events.thread(thread, 'synchronize', by);
  if (thread.repository.git.mergeBase(before, sha) !== before)
    recordEvent(thread, 'head_ref_force_pushed', by);
}

/** A moving base leaves the pull request's `updated_at` alone, even when it brings a conflict. */
function followBase(thread: PullThread, by: Account) {
  const { base, head } = thread.pull;
  const sha = thread.repository.branches.get(base.ref);
  if (sha === base.sha || thread.closed) return;
  if (!sha) return loseBase(thread, by);
  const { git } = thread.repository;
  if (git.mergeBase(sha, head.sha) === head.sha) return markMerged(thread, by, sha);
  if (git.mergeBase(sha, base.sha) !== base.sha) recordEvent(thread, 'base_ref_force_pushed', by);
  base.sha = sha;
}

/** Does all that follows from a push. To be called after any change to a repository's branches. */
export function noticePush(repository: Repository, by: Account) {
  const earlier = repository.branches;
  const before = earlier.get(repository.defaultBranch);
  repository.branches = repository.git.branches();
  const [first] = repository.branches.keys();
  if (earlier.size === 0 && first && !repository.branches.has(repository.defaultBranch))
    repository.setDefaultBranch(first);
  for (const branch of new Set([...earlier.keys(), ...repository.branches.keys()])) {
    if (earlier.get(branch) !== repository.branches.get(branch))
      repository.world.events.push(repository, branch, by);
  }
  repository.pushedAt = stamp();
  for (const thread of openPulls(repository.parent ?? repository)) {
    followHead(thread, by);
    followBase(thread, by);
  }
  const after = repository.branches.get(repository.defaultBranch);
  if (!before || !after || before === after) return;
  for (const { message } of repository.git.log(`${before}..${after}`)) {
    for (const issue of threadsClosedBy(repository, message)) closeThread(issue, by);
  }
}
