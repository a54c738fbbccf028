import { z } from 'zod';
import { created, invalid, noContent, ok, refuse } from '../http/answer.ts';
import { bodyText, type Call, type Routes } from '../http/call.ts';
import { page, shown, sorted } from '../http/lists.ts';
import { listedPullJson, pullJson } from '../json/pulls.ts';
import { changedFileJson, commitJson } from '../json/repository.ts';
import {
  changeOf,
  fetchCommit,
  leaveQueue,
  markMerged,
  noticePush,
  openPulls,
  retarget,
  setHead,
} from '../state/pulls.ts';
import { isPull, nextId, sameName, type Pull, type PullThread } from '../state/records.ts';
import { mergeViolation } from '../state/rules.ts';
import { openThread } from '../state/threads.ts';
import { changeThread, inState, threadChanges, titleText } from './issues.ts';

const newPull = z.object({
  title: titleText,
  head: z.string(),
  base: z.string(),
  body: bodyText.nullish(),
  draft: z.boolean().default(false),
});

const mergeInput = z.object({
  sha: z.string().optional(),
  merge_method: z.enum(['merge', 'squash', 'rebase']).default('merge'),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
});

const labelOf = ({ repository, ref }: Pull['head']) => `${repository.owner.login}:${ref}`;

/** Takes `branch` or `owner:branch`. */
function headNamed({ repository: base, world }: Call, name: string): Pull['head'] | undefined {
  const [ref, owner = base.owner.login] = name.split(':').reverse();
  const repository = sameName(owner, base.owner.login) ? base : world.forkOf(base, owner);
  const sha = repository?.branches.get(ref);
  return repository && sha ? { repository, ref, sha } : undefined;
}

function baseNamed({ repository }: Call, ref: string): Pull['base'] {
  return {
    ref,
    sha: repository.branches.get(ref) ?? invalid('PullRequest', { field: 'base', code: 'invalid' }),
  };
}

function checkNewBase({ repository, closed, pull: { head } }: PullThread, base: Pull['base']) {
  const reject = (message: string) => invalid('PullRequest', { field: 'base', code: 'invalid', message });
  if (closed) reject('Cannot change the base branch of a closed pull request.');
  if (repository.compare(base.sha, head.sha).commits.length === 0)
    reject(`There are no new commits between base branch '${base.ref}' and head branch '${head.ref}'`);
}

/** A rebase lands as one commit, like a squash. */
function mergeCommit(call: Call, thread: PullThread, tree: string, input: z.infer<typeof mergeInput>) {
  const { base, head } = thread.pull;
  const [parents, title] =
    input.merge_method === 'merge'
      ? [[base.sha, head.sha], `Merge pull request #${thread.number} from ${labelOf(head).replace(':', '/')}`]
      : [[base.sha], `${thread.title} (#${thread.number})`];
  const message = `${input.commit_title ?? title}\n\n${input.commit_message ?? thread.title}\n`;
  return thread.repository.git.commitTree(tree, parents, call.actor.login, message);
}

function land(call: Call, thread: PullThread, input: z.infer<typeof mergeInput>) {
  const { repository, actor } = call;
  const tree = changeOf(thread).mergedTree ?? refuse(405, 'Pull Request is not mergeable');
  const sha = mergeCommit(call, thread, tree, input);
  const { base } = thread.pull;
  // A push over HTTP can land at any moment.
  if (repository.git.attempt(['update-ref', `refs/heads/${base.ref}`, sha, base.sha]).status !== 0) {
    refuse(405, 'Base branch was modified. Review and try the merge again.');
  }
  markMerged(thread, actor, sha);
  noticePush(repository, actor);
  return sha;
}

export const pullRoutes: Routes = {
  'GET /repos/{owner}/{repo}/pulls': (call) => {
    const { head, base, sort = 'created', direction = sort === 'created' ? 'desc' : 'asc' } = call.query;
    // GitHub ignores a head filter that lacks the owner.
    const pulls = shown(call, call.repository.threads.filter(isPull))
      .filter((thread) => inState(call, thread))
      .filter(({ pull }) => !head?.includes(':') || sameName(labelOf(pull.head), head))
      .filter(({ pull }) => !base || pull.base.ref === base);
    return page(call, sorted(pulls, sort, direction), listedPullJson);
  },

  'POST /repos/{owner}/{repo}/pulls': (call) => {
    const { repository } = call;
    const input = call.input('PullRequest', newPull);
    const base = baseNamed(call, input.base);
    const head = headNamed(call, input.head) ?? invalid('PullRequest', { field: 'head', code: 'invalid' });
    if (
      openPulls(repository).some(
        ({ pull }) => labelOf(pull.head) === labelOf(head) && pull.base.ref === base.ref,
      )
    ) {
      invalid('PullRequest', { message: `A pull request already exists for ${labelOf(head)}.` });
    }
    fetchCommit(repository, head.repository, head.sha);
    const { commits, mergeBase } = repository.compare(base.sha, head.sha);
    if (!mergeBase) {
      invalid('PullRequest', { message: `The ${head.ref} branch has no history in common with ${base.ref}` });
    }
    if (commits.length === 0)
      invalid('PullRequest', { message: `No commits between ${base.ref} and ${head.ref}` });
    const pull = { id: nextId(), head, base, draft: input.draft };
    const thread = Object.assign(openThread(repository, call.actor, input.title, input.body), { pull });
    setHead(thread, head.sha);
    return created(pullJson(thread));
  },

  'GET /repos/{owner}/{repo}/pulls/{pull_number}': ({ pullThread, repository, incoming }) => {
    if (!incoming.accept?.includes('.diff')) return ok(pullJson(pullThread));
    const { base, head } = pullThread.pull;
    return { status: 200, raw: repository.git.run(['diff', `${base.sha}...${head.sha}`]) };
  },

  'PATCH /repos/{owner}/{repo}/pulls/{pull_number}': (call) => {
    const thread = call.pullThread;
    const input = call.input('PullRequest', threadChanges.extend({ base: z.string().optional() }));
    const base = input.base === undefined ? thread.pull.base : baseNamed(call, input.base);
    const moves = base.ref !== thread.pull.base.ref;
    if (moves) checkNewBase(thread, base);
    changeThread(call, thread, input);
    if (moves) retarget(thread, base, call.actor, 'byHand');
    return ok(pullJson(thread));
  },

  /** One name that cannot review fails the whole request. */
  'POST /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers': (call) => {
    const { pullThread: thread, repository, world } = call;
    call.require('write');
    const names = z.array(z.string()).default([]);
    const input = call.input('PullRequest', z.object({ reviewers: names, team_reviewers: names }));
    const accounts = input.reviewers.map((login) => world.account(login));
    if (accounts.includes(thread.author)) refuse(422, 'Review cannot be requested from pull request author.');
    const teams = input.team_reviewers.map((slug) => `${repository.owner.login}/${slug}`);
    if (
      accounts.some((account) => !repository.allows(account, 'triage')) ||
      teams.some((team) => !world.teams.has(team))
    )
      refuse(422, 'Reviews may only be requested from collaborators.');
    thread.pull.requestedReviewers = [...new Set([...(thread.pull.requestedReviewers ?? []), ...accounts])];
    return created(listedPullJson(thread));
  },

  'GET /repos/{owner}/{repo}/pulls/{pull_number}/files': (call) => {
    const { pullThread: thread, repository } = call;
    return page(call, changeOf(thread).files, (file) =>
      changedFileJson(repository, thread.pull.head.sha, file),
    );
  },

  'GET /repos/{owner}/{repo}/pulls/{pull_number}/commits': (call) =>
    page(call, changeOf(call.pullThread).commits, (commit) => commitJson(call.repository, commit)),

  'GET /repos/{owner}/{repo}/pulls/{pull_number}/merge': ({ pullThread }) =>
    pullThread.pull.merge ? noContent : refuse(404, 'Not Found'),

  'PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge': (call) => {
    const { pullThread: thread, repository } = call;
    call.require('write');
    const input = call.input('PullRequest', mergeInput.nullable()) ?? mergeInput.parse({});
    if (thread.closed) refuse(405, 'Pull Request is not mergeable');
    if (thread.pull.draft) refuse(405, 'Pull Request is still a draft');
    if (input.sha && input.sha !== thread.pull.head.sha) {
      refuse(409, 'Head branch was modified. Review and try the merge again.');
    }
    const violation = mergeViolation(repository, thread.pull.base.ref, input.merge_method);
    if (violation) refuse(405, violation);
    return ok({ sha: land(call, thread, input), merged: true, message: 'Pull Request successfully merged' });
  },

  /** Ends the pull request's wait in the merge queue, as the checks of its merge group would. */
  'POST /repos/{owner}/{repo}/stand-in/merge-queue/{pull_number}': (call) => {
    const thread = call.pullThread;
    call.require('write');
    const { passes } = call.input('MergeQueue', z.object({ passes: z.boolean() }));
    if (!thread.pull.queued || thread.closed) refuse(409, 'Pull request is not in the queue');
    if (passes) land(call, thread, { merge_method: 'squash' });
    leaveQueue(thread, call.actor);
    return noContent;
  },
};
