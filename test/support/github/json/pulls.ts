import { changeOf } from '../state/pulls.ts';
import type { InlineComment, PullThread, Review } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';
import { COPILOT_REVIEWER } from '../state/world.ts';
import { userJson, userOrGhostJson } from './accounts.ts';
import { commentsOn, issueUrl, mergedAt, pullUrl, reactionCountsJson } from './issues.ts';
import { threadJson, webUrl, writingJson } from './issues.ts';
import { lineCounts, repositoryJson } from './repository.ts';

function linksJson(links: Record<string, string>) {
  return Object.fromEntries(Object.entries(links).map(([name, href]) => [name, { href }]));
}

function branchJson(repository: Repository, { ref, sha }: { ref: string; sha: string }) {
  const repo = repositoryJson(repository);
  return { label: `${repository.owner.login}:${ref}`, ref, sha, user: repo.owner, repo };
}

/** As lists give it: without `merged`, `mergeable` or any count. */
export function listedPullJson(thread: PullThread) {
  const { repository, pull } = thread;
  const [url, page] = [pullUrl(thread), webUrl(thread)];
  const links = {
    html: page,
    issue: issueUrl(thread),
    comments: `${issueUrl(thread)}/comments`,
    commits: `${url}/commits`,
    review_comments: `${url}/comments`,
    review_comment: `${repository.apiUrl}/pulls/comments{/number}`,
    statuses: `${repository.apiUrl}/statuses/${pull.head.sha}`,
  };
  return {
    ...threadJson(thread),
    id: pull.id,
    url,
    ...Object.fromEntries(Object.entries(links).map(([name, href]) => [`${name}_url`, href])),
    diff_url: `${page}.diff`,
    patch_url: `${page}.patch`,
    head: branchJson(pull.head.repository, pull.head),
    base: branchJson(repository, pull.base),
    draft: pull.draft,
    merged_at: mergedAt(thread),
    merge_commit_sha: pull.merge?.sha ?? null,
    auto_merge: null,
    requested_reviewers: (pull.requestedReviewers ?? []).map((account) =>
      userJson(repository.world, account),
    ),
    requested_teams: [],
    _links: linksJson({ self: url, ...links }),
  };
}

function checkedState({ repository, pull }: PullThread) {
  const runs = repository.checkRuns.filter(({ sha }) => sha === pull.head.sha);
  const newest = new Map(runs.map((run) => [`${run.creator.id} ${run.name}`, run.conclusion ?? '']));
  const passed = [...newest.values()].every((end) => ['success', 'neutral', 'skipped'].includes(end));
  return passed ? 'clean' : 'unstable';
}

export function pullJson(thread: PullThread) {
  const { repository, pull, closed } = thread;
  const { commits, files, mergedTree } = changeOf(thread);
  const state = mergedTree ? checkedState(thread) : 'dirty';
  return {
    ...listedPullJson(thread),
    user: userOrGhostJson(repository.world, thread.author),
    merged: pull.merge !== undefined,
    merged_by: userJson(repository.world, pull.merge?.by),
    mergeable: closed ? null : mergedTree !== undefined,
    mergeable_state: closed ? 'unknown' : state,
    maintainer_can_modify: false,
    comments: commentsOn(thread).length,
    review_comments: repository.inlineComments.filter(
      (comment) => comment.thread === thread && comment.review.state !== 'PENDING',
    ).length,
    commits: commits.length,
    changed_files: files.length,
    ...lineCounts(files),
  };
}

export function reviewJson(review: Review) {
  const written = writingJson(review);
  return {
    ...written,
    ...(written.user?.login === 'Copilot' && { user: { ...written.user, login: COPILOT_REVIEWER } }),
    state: review.state,
    commit_id: review.commit,
    submitted_at: review.submittedAt,
    pull_request_url: pullUrl(review.thread),
    _links: linksJson({ html: webUrl(review), pull_request: pullUrl(review.thread) }),
  };
}

/** As a review's own list gives it: with a position in the diff, but no line. */
export function positionedCommentJson(comment: InlineComment) {
  const { thread, review, place } = comment;
  const url = `${thread.repository.apiUrl}/pulls/comments/${comment.id}`;
  return {
    ...writingJson(comment),
    url,
    pull_request_review_id: review.id,
    in_reply_to_id: comment.inReplyTo,
    path: place.path,
    diff_hunk: place.hunk,
    position: place.position,
    original_position: place.position,
    commit_id: review.commit,
    original_commit_id: place.commit,
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
    pull_request_url: pullUrl(thread),
    reactions: reactionCountsJson(url, comment.reactions),
    _links: linksJson({ self: url, html: webUrl(comment), pull_request: pullUrl(thread) }),
  };
}

export function inlineCommentJson(comment: InlineComment) {
  const { line, side, start, path } = comment.place;
  const { repository, pull } = comment.thread;
  const versionAt = (commit: string) => repository.git.read(commit, path)?.toString();
  // GitHub follows lines that only moved. Here any change to the file makes a comment outdated.
  const isOutdated =
    comment.place.commit !== pull.head.sha && versionAt(comment.place.commit) !== versionAt(pull.head.sha);
  return {
    ...positionedCommentJson(comment),
    ...{ line: isOutdated ? undefined : line, original_line: line, side, subject_type: 'line' },
    start_line: isOutdated ? null : (start?.line ?? null),
    original_start_line: start?.line ?? null,
    start_side: start?.side ?? null,
  };
}
