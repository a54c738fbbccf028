import type { Trigger } from '../../domain/trigger.ts';
import type { ForgeConventions, GitConventions } from '../forge.ts';
import type { SourceConventions } from '../source.ts';
import { safeCommitMessage } from './outgoing-text.ts';
import { githubThreadAt, githubTriggerUrl, sourceName } from './references.ts';

export const workflowFiles = '.github/workflows/**';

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
  safeCommitMessage,
  // GitHub holds a branch's workflow files against the default branch's, so being behind can look like an edit.
  mayMeanBehind: (refusal) => /refusing to allow .{0,80} to create or update workflow/i.test(refusal),
};

/** Copilot reviews under the second login, and writes inline comments under the first. */
const copilot = ['copilot', 'copilot-pull-request-reviewer'];

export const githubSourceConventions: SourceConventions = {
  name: sourceName,
  groupsIn: (allow) => allow.filter((entry) => /^(team|permission):/.test(entry)),
  botNames(login) {
    const name = login.replace(/\[bot\]$/, '');
    return copilot.includes(name) ? copilot : [name];
  },
  references: {
    threadAt: githubThreadAt,
    repositoryAt: (url) => URL.parse(url)?.pathname.split('/').slice(1, 3).join('/'),
    namesMessage: (reference) => Boolean(URL.parse(`https://${githubTriggerUrl(reference)}`)?.hash),
    leadsTo(reference, { url, body }) {
      const wanted = githubTriggerUrl(reference);
      return githubTriggerUrl(url) === wanted || hasInlineComment(body, wanted);
    },
  },
};

/** A review and its inline comments are one trigger. */
function hasInlineComment(trigger: Trigger, url: string): boolean {
  const number = /#discussion_r(\d+)$/.exec(url)?.[1];
  const comments = trigger.kind === 'message' ? (trigger.review?.comments ?? []) : [];
  return number !== undefined && comments.some(({ id }) => id === `c${number}`);
}
