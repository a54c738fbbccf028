import { ok, refuse } from '../http/answer.ts';
import type { Routes } from '../http/call.ts';
import { page } from '../http/lists.ts';
import { listedPullJson } from '../json/pulls.ts';
import { changedFileJson, commitJson, lineCounts } from '../json/repository.ts';
import { changedFiles, EMPTY_TREE } from '../state/diff.ts';
import { changeOf } from '../state/pulls.ts';
import { isPull } from '../state/records.ts';
import { refuseIfEmpty } from './branches.ts';

function relation(ahead: number, behind: number) {
  if (ahead > 0) return behind > 0 ? 'diverged' : 'ahead';
  return behind > 0 ? 'behind' : 'identical';
}

export const commitRoutes: Routes = {
  'GET /repos/{owner}/{repo}/commits': (call) => {
    const { repository, query } = call;
    refuseIfEmpty(repository);
    const from = call.commit(query.sha ?? repository.defaultBranch, 404);
    const commits = repository.git.log(from, '--', ...(query.path ? [query.path] : []));
    return page(call, commits, (commit) => commitJson(repository, commit));
  },

  'GET /repos/{owner}/{repo}/commits/{commit_sha}/pulls': (call) => {
    const sha = call.commit(call.params.commit_sha);
    const pulls = call.repository.threads
      .filter(isPull)
      .filter((thread) => [thread.pull.merge, ...changeOf(thread).commits].some((one) => one?.sha === sha));
    return page(call, pulls, listedPullJson);
  },

  'GET /repos/{owner}/{repo}/commits/{ref}': (call) => {
    const { repository } = call;
    refuseIfEmpty(repository);
    const [commit] = repository.git.log('-1', call.commit(call.params.ref));
    const files = changedFiles(repository.git, commit.parents[0] ?? EMPTY_TREE, commit.sha);
    const { additions, deletions } = lineCounts(files);
    return ok({
      ...commitJson(repository, commit),
      stats: { additions, deletions, total: additions + deletions },
      files: files.map((file) => changedFileJson(repository, commit.sha, file)),
    });
  },

  'GET /repos/{owner}/{repo}/compare/{basehead}': (call) => {
    const { repository } = call;
    const refs = call.params.basehead.split('...');
    if (refs.length !== 2) refuse(404, 'Not Found');
    const [base, head] = refs.map((ref) => call.commit(ref.replace(`${repository.owner.login}:`, ''), 404));
    const { mergeBase, commits, files } = repository.compare(base, head);
    if (!mergeBase) refuse(404, `No common ancestor between ${refs.join(' and ')}.`);
    const behind = repository.git.log(`${head}..${base}`).length;
    const web = `${repository.webUrl}/compare/${base}...${head}`;
    return ok({
      url: `${repository.apiUrl}/compare/${base}...${head}`,
      ...{ html_url: web, permalink_url: web, diff_url: `${web}.diff`, patch_url: `${web}.patch` },
      base_commit: commitJson(repository, repository.git.log('-1', base)[0]),
      merge_base_commit: commitJson(repository, repository.git.log('-1', mergeBase)[0]),
      status: relation(commits.length, behind),
      ahead_by: commits.length,
      behind_by: behind,
      total_commits: commits.length,
      commits: commits.map((commit) => commitJson(repository, commit)),
      files: files.map((file) => changedFileJson(repository, head, file)),
    });
  },
};
