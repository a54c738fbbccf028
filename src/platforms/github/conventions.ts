import type { ForgeConventions, GitConventions } from '../forge.ts';
import { groupsIn } from '../shared/allow-list.ts';
import type { SourceConventions } from '../source.ts';
import { githubIds, githubReferences } from './references.ts';
import { githubText } from './text.ts';

export const workflowFiles = ['.github/workflows/**'];

// A refusal quotes file names and commit messages, so these match from a line's start.
/** GitHub numbers the rules that a push can break. */
const brokenRule = /^(?:error: )?GH\d{3}\b/m;
const serverTrouble = /^(?:error: |fatal: )?(?:fatal error in commit_refs|unable to determine if workflow)/im;

export const githubGitConventions: GitConventions = {
  username: 'x-access-token',
  pullRef: (number) => `refs/pull/${number}/head`,
  refusalKind(words) {
    if (brokenRule.test(words)) return 'lasting';
    return serverTrouble.test(words) ? 'passing' : undefined;
  },
};

export const githubForgeConventions: ForgeConventions = {
  workflowFiles,
  templateFolders: ['.github', '.', 'docs'],
  safeCommitMessage: githubText.safeCommitMessage,
  // GitHub holds a branch's workflow files against the default branch's, so being behind can look like an edit.
  mayMeanBehind: (refusal) => /refusing to allow .{0,80} to create or update workflow/i.test(refusal),
};

/** Copilot reviews under the second login, and writes inline comments under the first. */
const copilot = ['copilot', 'copilot-pull-request-reviewer'];

export const githubSourceConventions: SourceConventions = {
  name: githubIds.source,
  groupsIn,
  botNames(login) {
    const name = login.replace(/\[bot\]$/, '');
    return copilot.includes(name) ? copilot : [name];
  },
  references: githubReferences,
  isEarlier: (url, other) => githubReferences.isEarlier(url, other),
};
