import type { ForgeConventions, GitConventions } from '../forge.ts';
import { groupsIn } from '../shared/allow-list.ts';
import { RepositoryIds } from '../shared/ids.ts';
import { outgoingText } from '../shared/outgoing-text.ts';
import { ForgeReferences } from '../shared/references.ts';
import type { SourceConventions } from '../source.ts';

const source = 'gitea';

/** The ids of the repository that has the forge's name for its key. */
export const giteaIds = new RepositoryIds(source);

export function giteaReferences(ids: RepositoryIds): ForgeReferences {
  return new ForgeReferences(ids, {
    signs: '#!',
    pulls: 'pulls',
    inlineFragment: 'issuecomment-',
    mayHavePrefix: true,
  });
}

/** Gitea's defaults. */
export const draftTitle = /^(?:wip:|\[wip\])/i;

export const giteaText = outgoingText({
  keyword:
    /(?<![a-z])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)(?=[\s:*_~`[(<>\\]*(?:[#!]\d|&#|&num;|&excl;|https?:|[\w.-]{1,100}\/[\w.-]{1,100}[#!]\d))/gi,
  // A name may start with a hyphen, and `[[address]]` embeds an image.
  alsoLive: /(?<![a-z\d])@(?=-)|\[(?=\\?\[)/gi,
  // Mathematics, and lists of definitions.
  movesSpans: /\$|\\\(|\n *:/,
  movesBlocks: /^[ >]*(?:\$\$|\\\[)/m,
  draftTitle,
});

export const giteaGitConventions: GitConventions = {
  username: 'steward',
  pullRef: (number) => `refs/pull/${number}/head`,
  // A refusal quotes file names and commit messages, so this matches from a line's start.
  refusalKind: (words) =>
    /^(?:Gitea|error): Internal Server (?:Connection )?Error/im.test(words) ? 'passing' : undefined,
};

export const giteaForgeConventions: ForgeConventions = {
  // Gitea and Forgejo each fall back on the others' folders.
  workflowFiles: ['.gitea/workflows/**', '.forgejo/workflows/**', '.github/workflows/**'],
  templateFolders: ['.', '.forgejo', '.gitea', '.github', 'docs'],
  safeCommitMessage: giteaText.safeCommitMessage,
};

const anyReferences = giteaReferences(giteaIds);

export const giteaSourceConventions: SourceConventions = {
  name: source,
  groupsIn,
  references: anyReferences,
  isEarlier: (url, other) => anyReferences.isEarlier(url, other),
};
