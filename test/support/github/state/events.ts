import { nodeId } from '../json/accounts.ts';
import type { Installation } from './installation.ts';
import type { Account, CheckRun, Post, Status, Thread, WorkflowRun } from './records.ts';
import type { Repository } from './repository.ts';
import { Webhook, type HookTarget } from './webhooks.ts';
import type { World } from './world.ts';

const POST_EVENTS = {
  comment: 'issue_comment',
  review: 'pull_request_review',
  inline: 'pull_request_review_comment',
};

export const accountJson = ({ id, login, type }: Account) => ({ id, login, type });

const briefJson = ({ id, name, fullName, settings }: Repository) => ({
  ...{ id, node_id: nodeId('R', id), name },
  ...{ full_name: fullName, private: settings.private },
});

/** Tells each webhook of what happens within its reach. Payloads hold only the fields that name what happened. */
export class Events {
  readonly #world: World;
  readonly #webhooks: Webhook[] = [];

  constructor(world: World) {
    this.#world = world;
  }

  addWebhook(url: string, secret: string, target: HookTarget) {
    const webhook = new Webhook(url, secret, target);
    this.#webhooks.push(webhook);
    return webhook;
  }

  async idle() {
    await Promise.all(this.#webhooks.map((webhook) => webhook.idle()));
  }

  thread(thread: Thread, action: string, sender: Account) {
    this.#announce(thread.repository, sender, () => {
      const event = thread.pull ? 'pull_request' : 'issues';
      return [event, { action, [thread.pull ? 'pull_request' : 'issue']: { number: thread.number } }];
    });
  }

  post({ kind, id, author, thread }: Post, action: string, sender: Account) {
    const { number, pull } = thread;
    const home =
      kind === 'comment' ? { issue: { number, pull_request: pull && {} } } : { pull_request: { number } };
    const subject = { [kind === 'review' ? 'review' : 'comment']: { id, user: { id: author.id } } };
    this.#announce(thread.repository, sender, () => [POST_EVENTS[kind], { action, ...home, ...subject }]);
  }

  checkRun(repository: Repository, { id, sha, conclusion, creator }: CheckRun) {
    const suite = { head_sha: sha, head_branch: branchesAt(repository, sha)[0] ?? null };
    const payload = {
      action: conclusion ? 'completed' : 'created',
      check_run: { id, head_sha: sha, check_suite: suite },
    };
    this.#announce(repository, creator, () => ['check_run', payload]);
  }

  /** Only of a run without jobs, whose end no check run announces. */
  workflowRun(repository: Repository, { id, sha, branch }: WorkflowRun, sender: Account) {
    const payload = { action: 'completed', workflow_run: { id, head_sha: sha, head_branch: branch } };
    this.#announce(repository, sender, () => ['workflow_run', payload]);
  }

  status(repository: Repository, { id, sha, state, creator }: Status) {
    const branches = branchesAt(repository, sha).map((name) => ({ name }));
    this.#announce(repository, creator, () => ['status', { id, sha, state, branches }]);
  }

  push(repository: Repository, branch: string, sender: Account) {
    this.#announce(repository, sender, () => ['push', { ref: `refs/heads/${branch}` }]);
  }

  /** Announced after the change, so only its new owner hears of a transfer. */
  repository(repository: Repository, action: string, sender: Account, changes?: object) {
    this.#announce(repository, sender, () => ['repository', { action, changes }]);
  }

  installation(installation: Installation, action: 'created' | 'deleted' | 'suspend' | 'unsuspend') {
    const repositories = installation.repositories().map(briefJson);
    this.#tellApp(installation, 'installation', { action, repositories });
  }

  selection(installation: Installation, action: 'added' | 'removed', repository: Repository) {
    this.#tellApp(installation, 'installation_repositories', {
      ...{ action, repository_selection: installation.selection },
      ...{ repositories_added: [], repositories_removed: [] },
      [`repositories_${action}`]: [briefJson(repository)],
    });
  }

  #tellApp({ id, owner }: Installation, event: string, payload: object) {
    const installation = { id, account: accountJson(owner) };
    for (const webhook of this.#webhooks.filter(({ target }) => target.type === 'integration'))
      webhook.announce(() => [event, { ...payload, installation, sender: accountJson(owner) }]);
  }

  #announce(repository: Repository, sender: Account, describe: () => [event: string, payload: object]) {
    const { owner, settings } = repository;
    const installation = this.#world.app?.installationFor(repository);
    for (const webhook of this.#webhooks) {
      const isApps = webhook.target.type === 'integration';
      const hears = isApps
        ? installation && !installation.suspendedAt
        : [repository, owner].some((home) => home === webhook.target.of);
      if (!hears) continue;
      const common = {
        repository: { ...briefJson(repository), owner: accountJson(owner), archived: settings.archived },
        organization: owner.type === 'Organization' ? { id: owner.id, login: owner.login } : undefined,
        installation: isApps ? { id: installation?.id } : undefined,
        sender: accountJson(sender),
      };
      webhook.announce(() => {
        const [event, payload] = describe();
        return [event, { ...payload, ...common }];
      });
    }
  }
}

function branchesAt({ branches }: Repository, sha: string) {
  return [...branches].filter(([, head]) => head === sha).map(([name]) => name);
}
