import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { App } from './app.ts';
import { sameName, type Account, type Permission, type Proof } from './records.ts';
import { Repository } from './repository.ts';
import type { Webhook } from './webhooks.ts';

export const STEWARD = 'steward-bot';
/** Copilot's reviews bear this login, and their inline comments `Copilot`. */
export const COPILOT_REVIEWER = 'copilot-pull-request-reviewer[bot]';
export const ACTIONS = 'github-actions[bot]';

const FIRST_FILES = {
  'README.md': '# Docs\n\nThe guides are in `docs/`.\n',
  'docs/install.md': '# Getting started\n\nTo instal the tool, run `make`.\n',
};

export interface AccountOptions {
  permission?: Permission;
  type?: Account['type'];
  isSteward?: boolean;
}

/** All that the stand-in knows. */
export class World {
  url = '';
  readonly directory = mkdtempSync(join(tmpdir(), 'github-stand-in-'));
  readonly accounts: Account[] = [];
  readonly repositories: Repository[] = [];
  /** Members by `organisation/slug`, in lower case. */
  readonly teams = new Map<string, Set<Account>>();
  /** Requests charged to each account's quota. */
  readonly charged = new Map<Account | undefined, number>();
  readonly quotaResetsAt = Math.floor(Date.now() / 1000) + 3600;
  readonly main: Repository;
  /** Whether `since` takes in items stamped with that very second. GitHub has been seen to do both. */
  since: 'inclusive' | 'exclusive' = 'inclusive';
  app?: App;
  webhook?: Webhook;

  constructor() {
    const organisation = this.addAccount('acme', { type: 'Organization' });
    this.addAccount('owner', { permission: 'admin' });
    this.addAccount('outsider');
    this.addAccount('ghost');
    this.addAccount('Copilot', { type: 'Bot' });
    for (const login of ['writer', STEWARD, 'helper[bot]', ACTIONS]) {
      this.addAccount(login, { permission: 'write', isSteward: login === STEWARD });
    }
    this.main = this.addRepository(organisation, 'docs');
    const first = this.main.git.commit('main', FIRST_FILES, { login: 'owner', message: 'Start the docs' });
    this.main.branches.set('main', first);
  }

  /** For a login that exists, changes that account. */
  addAccount(login: string, options: AccountOptions = {}): Account {
    const known = this.account(login);
    if (known) return Object.assign(known, options);
    const { permission = 'read', type = login.endsWith('[bot]') ? 'Bot' : 'User' } = options;
    const account = {
      id: 1001 + this.accounts.length,
      login,
      permission,
      type,
      isSteward: options.isSteward,
    };
    this.accounts.push(account);
    return account;
  }

  account(login: string): Account | undefined {
    return this.accounts.find((account) => !account.deleted && sameName(account.login, login));
  }

  /** Takes an Authorization header of the API or of git. */
  authenticate(header: string): { viewer?: Account; proof?: Proof } {
    const [scheme, value = ''] = header.split(' ');
    const candidates = sameName(scheme, 'basic')
      ? Buffer.from(value, 'base64').toString().split(':')
      : [value];
    const { app } = this;
    if (app?.signed(value)) return { viewer: app.account, proof: 'appKey' };
    if (app && candidates.some((token) => app.accepts(token)))
      return { viewer: app.account, proof: 'installation' };
    const token = candidates.findLast((candidate) => candidate.startsWith('token-'));
    return token ? { viewer: this.account(token.slice('token-'.length)), proof: 'token' } : {};
  }

  addRepository(owner: Account, name: string, parent?: Repository): Repository {
    const repository = new Repository(this, owner, name, parent);
    this.repositories.push(repository);
    return repository;
  }

  /** By its present or a former name. */
  repository(fullName: string): Repository | undefined {
    return this.repositories.find((repository) =>
      [repository.fullName, ...repository.formerNames].some((name) => sameName(name, fullName)),
    );
  }

  forkOf(parent: Repository, login: string): Repository | undefined {
    return this.repositories.find((fork) => fork.parent === parent && sameName(fork.owner.login, login));
  }

  fork(parent: Repository, owner: Account): Repository {
    const known = this.forkOf(parent, owner.login);
    if (known) return known;
    const fork = this.addRepository(owner, parent.name, parent);
    fork.git.run(['fetch', '--quiet', parent.git.directory, '+refs/heads/*:refs/heads/*']);
    fork.branches = fork.git.branches();
    return fork;
  }
}
