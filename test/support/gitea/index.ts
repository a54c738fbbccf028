import { eventually } from '../eventually.ts';
import { Actor } from './actor.ts';
import { startServer } from './server.ts';

/** A real Gitea with the repository acme/docs, which `writer` and `steward-bot` may write and `outsider` may read. */
export class Gitea {
  readonly url: string;
  readonly dir: string;
  readonly tokens: Record<string, string>;
  readonly close: () => Promise<void>;
  repository = 'acme/docs';

  constructor(server: Awaited<ReturnType<typeof startServer>>) {
    ({ url: this.url, dir: this.dir, tokens: this.tokens, close: this.close } = server);
  }

  as(login: string) {
    return new Actor(this, login);
  }

  get(route: string) {
    return this.as('owner').rest('GET', route);
  }

  async description() {
    return (await fetch(`${this.url}/swagger.v1.json`)).json();
  }

  async file(ref: string, path: string) {
    return Buffer.from((await this.get(`contents/${path}?ref=${ref}`)).content, 'base64').toString();
  }

  /** Sets a commit status, as a CI service does. */
  ci(commit: string, context: string, state: string, { log = '' } = {}) {
    return this.as('owner').rest('POST', `statuses/${commit}`, { context, state, description: log });
  }

  /** Steward's comments in a thread's conversation. */
  async replies({ number }) {
    return (await this.get(`issues/${number}/comments`)).filter(({ user }) => user.login === 'steward-bot');
  }

  /** Waits until Gitea's clock, which counts whole seconds, has moved on by this many. */
  async pass(seconds = 1) {
    const now = async () => Date.parse((await fetch(`${this.url}/api/healthz`)).headers.get('date') ?? '');
    const until = (await now()) + seconds * 1000;
    await eventually(async () => (await now()) >= until);
  }
}

export async function startGitea({ isPrivate = true } = {}): Promise<Gitea> {
  const gitea = new Gitea(await startServer());
  try {
    const owner = gitea.as('owner');
    await owner.rest('POST', '/orgs', { username: 'acme' });
    await owner.rest('POST', '/orgs/acme/repos', {
      name: 'docs',
      private: isPrivate,
      default_branch: 'main',
    });
    for (const [login, permission] of Object.entries({
      'steward-bot': 'write',
      writer: 'write',
      outsider: 'read',
    }))
      await owner.rest('PUT', `collaborators/${login}`, { permission });
    await owner.rest('POST', 'labels', { name: 'steward', color: '#336699' });
    await owner.push('main', {
      'README.md': '# Docs\n',
      'docs/install.md': '# Install\n\nTo instal it, run `make`.\n',
    });
    return gitea;
  } catch (error) {
    await gitea.close();
    throw error;
  }
}
