import { createHmac, randomUUID } from 'node:crypto';
import type { Account, CheckRun, Post, Status, Thread, WorkflowRun } from './records.ts';
import type { Repository } from './repository.ts';

export interface Delivery {
  id: string;
  event: string;
  body: string;
  /** Of its latest attempt; 0 if no answer came. */
  status?: number;
}

const POST_EVENTS = {
  comment: 'issue_comment',
  review: 'pull_request_review',
  inline: 'pull_request_review_comment',
};

/** Signed deliveries to one URL, one at a time. Payloads hold only the fields that name what happened. */
export class Webhook {
  /** Everything that was announced, delivered or not. */
  readonly deliveries: Delivery[] = [];
  /** While set, deliveries are lost. */
  drop = false;
  /** While set, each delivery arrives twice. */
  repeat = false;
  readonly #url: string;
  readonly #secret: string;
  #held?: Delivery[];
  #sending: Promise<unknown> = Promise.resolve();

  constructor(url: string, secret: string) {
    this.#url = url;
    this.#secret = secret;
  }

  /** Keeps deliveries back until `release`. */
  hold() {
    this.#held ??= [];
  }

  async release({ reversed = false } = {}) {
    await this.idle();
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const delivery of reversed ? held.toReversed() : held) this.#enqueue(() => this.#send(delivery));
    await this.idle();
  }

  /** Waits until all that was announced so far has been answered, lost or held. */
  async idle() {
    await this.#sending;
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

  /** The payload is made once the change is complete: a pull request begins as a bare thread. */
  #announce(repository: Repository, sender: Account, describe: () => [event: string, payload: object]) {
    const { drop } = this;
    this.#enqueue(async () => {
      const [event, payload] = describe();
      const body = JSON.stringify({
        ...payload,
        repository: { id: repository.id, full_name: repository.fullName },
        sender: { id: sender.id, login: sender.login, type: sender.type },
      });
      const delivery = { id: randomUUID(), event, body };
      this.deliveries.push(delivery);
      if (drop) return;
      if (this.#held) this.#held.push(delivery);
      else await this.#send(delivery);
    });
  }

  #enqueue(work: () => Promise<void>) {
    this.#sending = this.#sending.then(work);
  }

  async #send(delivery: Delivery) {
    const { id, event, body } = delivery;
    const headers = { ...signedHeaders(event, body, this.#secret), 'x-github-delivery': id };
    for (let left = this.repeat ? 2 : 1; left > 0; left--) {
      const signal = AbortSignal.timeout(10_000);
      const answer = await fetch(this.#url, { method: 'POST', headers, body, signal }).catch(() => undefined);
      await answer?.body?.cancel();
      delivery.status = answer?.status ?? 0;
    }
  }
}

export function signedHeaders(event: string, body: string | Buffer, secret: string) {
  return {
    'content-type': 'application/json',
    'x-github-event': event,
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
}

function branchesAt({ branches }: Repository, sha: string) {
  return [...branches].filter(([, head]) => head === sha).map(([name]) => name);
}
