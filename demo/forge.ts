import type { Closers } from '../src/service/closers.ts';
import { startGitea } from '../test/support/gitea/index.ts';
import { password } from '../test/support/gitea/server.ts';
import { startGitHub } from '../test/support/github/index.ts';

const times = { pollInterval: '1s', writeInterval: '0s' };

export type DemoForge = Awaited<ReturnType<typeof onGitHub | typeof onGitea>>;

export async function onGitHub(closers: Closers) {
  const github = await closers.keep(startGitHub());
  return {
    settings: { github: { repository: github.repository, apiUrl: github.url, ...times } },
    secret: 'GITHUB_TOKEN=token-steward-bot',
    owner: github.as('owner'),
    file: async (path: string) => github.file('main', path) ?? '',
    pull: () => github.expectPullRequest(),
    replies: async () =>
      [...github.issues(), ...github.pulls()].flatMap((thread) =>
        thread.replies().map(({ url, text }) => ({ number: thread.number, url, text })),
      ),
  };
}

export async function onGitea(closers: Closers) {
  // Public, so that a visitor need not sign in to look.
  const gitea = await closers.keep(startGitea({ isPrivate: false }));
  return {
    settings: { gitea: { url: gitea.url, repository: gitea.repository, ...times } },
    secret: `GITEA_TOKEN=${gitea.tokens['steward-bot']}`,
    owner: gitea.as('owner'),
    file: (path: string) => gitea.file('main', path),
    pull: async () => (await gitea.get('pulls'))[0],
    replies: async () =>
      (await gitea.get('issues/comments'))
        .filter(({ user }) => user.login === 'steward-bot')
        .map(({ html_url: url, body: text }) => ({ number: /(\d+)#/.exec(url)?.[1], url, text })),
    ci: (commit: string, state: string, log?: string) => gitea.ci(commit, 'docs', state, { log }),
    invitation: `Gitea is at ${gitea.url}/${gitea.repository}/pulls/2. To write there, sign in as owner with ${password}.`,
  };
}
