import { startGitea } from './gitea/index.ts';
import { GiteaView } from './gitea/view.ts';
import { type GitHub, type RepositoryHandle, startGitHub } from './github/index.ts';

/** One repository, with the calls that the stand-in and real Gitea share. */
export type RepositoryView = RepositoryHandle | GiteaView;
export type ThreadView = ReturnType<RepositoryView['issues']>[number];
export type PullView = ReturnType<RepositoryView['pulls']>[number];

/** A forge with several repositories, for what runs alike on both. They start from one commit, and number their threads alike. */
export interface TestForge extends Pick<GitHub, 'faults' | 'requests'> {
  readonly title: 'GitHub' | 'Gitea';
  readonly repositories: readonly RepositoryView[];
  /** The section of Steward's settings, and its variables. */
  readonly section: 'github' | 'gitea';
  readonly settings: { repository: string; url?: string; apiUrl?: string };
  readonly env: Record<string, string>;
  /** Waits until the forge has finished what it does after answering. */
  settled(): Promise<unknown>;
  close(): Promise<void>;
}

const othersOf = (count: number) => Array.from({ length: count - 1 }, (_, index) => `acme/lib-${index + 1}`);

const idleOf = (count: number) => Array.from({ length: count }, (_, index) => `acme/idle-${index + 1}`);

/** `idle` adds so many that are served too, and are not among `repositories`. */
export async function startTestForge(
  name: 'github' | 'gitea',
  count: number,
  { idle = 0 } = {},
): Promise<TestForge> {
  return name === 'gitea' ? realGitea(count, idle) : standIn(count, idle);
}

async function standIn(count: number, idle: number): Promise<TestForge> {
  const github = await startGitHub();
  const others = othersOf(count).map((name) => github.addRepository(name, { copyOf: github }));
  for (const name of idleOf(idle)) github.addRepository(name);
  return {
    ...{ title: 'GitHub', section: 'github', repositories: [github, ...others] },
    ...{ faults: github.faults, requests: github.requests },
    settings: { apiUrl: github.url, repository: count + idle > 1 ? 'acme/*' : github.repository },
    env: { GITHUB_TOKEN: 'token-steward-bot' },
    settled: async () => undefined,
    close: () => github.close(),
  };
}

async function realGitea(count: number, idle: number): Promise<TestForge> {
  const gitea = await startGitea({ behindFront: true });
  const others = [];
  for (const name of othersOf(count)) others.push(await gitea.addRepository(name, { copyOf: gitea }));
  for (const name of idleOf(idle)) await gitea.addRepository(name, { idle: true, withReadme: true });
  const views = [gitea, ...others].map((repository) => new GiteaView(repository));
  const { faults, requests, url } = gitea.front;
  faults.before({ when: ({ method }) => method === 'PATCH' || method === 'DELETE' }, () => {
    for (const view of views) view.notice();
  });
  return {
    ...{ title: 'Gitea', section: 'gitea', repositories: views, faults, requests },
    settings: { url, repository: count + idle > 1 ? 'acme/*' : gitea.repository },
    env: { GITEA_TOKEN: gitea.tokens['steward-bot'] },
    settled: () => Promise.all(views.map((view) => view.settled())),
    async close() {
      for (const view of views) view.close();
      await gitea.close();
    },
  };
}
