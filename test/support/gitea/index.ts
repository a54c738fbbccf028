import { eventually } from '../eventually.ts';
import { Actor } from './actor.ts';
import type { Front } from './front.ts';
import { startServer } from './server.ts';

const hook = (url: string, secret: string) => ({
  ...{ type: 'gitea', active: true, config: { url, content_type: 'json', secret } },
  events: ['repository', 'push', 'status', 'issues', 'issue_comment', 'pull_request', 'pull_request_review'],
});

/** A real Gitea with the repository acme/docs, which `writer` and `steward-bot` may write and `outsider` may read. */
export class Gitea {
  readonly url: string;
  readonly dir: string;
  readonly tokens: Record<string, string>;
  readonly front?: Front;
  readonly close: () => Promise<void>;
  repository: string;

  constructor(server: Awaited<ReturnType<typeof startServer>>, repository = 'acme/docs') {
    ({ url: this.url, dir: this.dir, tokens: this.tokens, front: this.front, close: this.close } = server);
    this.repository = repository;
  }

  /** What its links start with. */
  get publicUrl() {
    return this.front?.url ?? this.url;
  }

  /** The same Gitea, with another repository at hand. */
  in(fullName: string) {
    return new Gitea(this, fullName);
  }

  /**
   * With the people, rights, label and files of acme/docs. A new owner becomes an organisation.
   * An `idle` one is several times quicker to make: it is empty unless `withReadme`, and only Steward is let in. A copy starts from the other's commit.
   */
  async addRepository(
    fullName: string,
    { isPrivate = true, idle = false, withReadme = false, copyOf = undefined as Gitea | undefined } = {},
  ) {
    const [[organisation, name], added] = [fullName.split('/'), this.in(fullName)];
    const owner = added.as('owner');
    await this.#addOrganisation(organisation);
    await owner.rest('POST', `/orgs/${organisation}/repos`, {
      name,
      private: isPrivate,
      auto_init: withReadme,
      default_branch: 'main',
    });
    await added.setPermission('steward-bot', 'write');
    if (idle) return added;
    await added.setPermission('writer', 'write');
    await added.setPermission('outsider', 'read');
    await owner.rest('POST', 'labels', { name: 'steward', color: '#336699' });
    if (copyOf)
      return copyOf
        .as('owner')
        .copyBranch('main', fullName)
        .then(() => added);
    await owner.push('main', {
      'README.md': `# ${fullName === 'acme/docs' ? 'Docs' : fullName}\n`,
      'docs/install.md': '# Install\n\nTo instal it, run `make`.\n',
    });
    return added;
  }

  async #addOrganisation(username: string) {
    const known = await this.get('/user/orgs');
    if (!known.some((one) => one.username === username))
      await this.as('owner').rest('POST', '/orgs', { username });
  }

  /** With another owner in the name, it is a transfer. Either way the collaborators stay. */
  async rename(fullName: string) {
    const [[organisation, name], [formerOwner, formerName]] = [
      fullName.split('/'),
      this.repository.split('/'),
    ];
    if (organisation !== formerOwner) {
      await this.#addOrganisation(organisation);
      await this.as('owner').rest('POST', 'transfer', { new_owner: organisation });
      this.repository = `${organisation}/${formerName}`;
    }
    if (name !== formerName) await this.as('owner').rest('PATCH', '', { name });
    this.repository = fullName;
  }

  archive(archived = true) {
    return this.as('owner').rest('PATCH', '', { archived });
  }

  delete() {
    return this.as('owner').rest('DELETE', '');
  }

  setPermission(login: string, permission: 'admin' | 'write' | 'read' | 'none') {
    return this.as('owner').rest(permission === 'none' ? 'DELETE' : 'PUT', `collaborators/${login}`, {
      permission,
    });
  }

  addWebhook(url: string, secret: string) {
    return this.as('owner').rest('POST', 'hooks', hook(url, secret));
  }

  addOrganisationWebhook(url: string, secret: string, organisation = 'acme') {
    return this.as('owner').rest('POST', `/orgs/${organisation}/hooks`, hook(url, secret));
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

export async function startGitea({ isPrivate = true, behindFront = false } = {}): Promise<Gitea> {
  const gitea = new Gitea(await startServer({ behindFront }));
  try {
    await gitea.addRepository(gitea.repository, { isPrivate });
    return gitea;
  } catch (error) {
    await gitea.close();
    throw error;
  }
}
