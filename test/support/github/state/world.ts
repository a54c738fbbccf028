import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { App } from './app.ts';
import { Events } from './events.ts';
import type { Installation } from './installation.ts';
import { sameName, type Account, type Credential, type Permission } from './records.ts';
import { Repository, type RepositoryOptions } from './repository.ts';

export const STEWARD = 'steward-bot';
/** Copilot's reviews bear this login, and their inline comments `Copilot`. */
export const COPILOT_REVIEWER = 'copilot-pull-request-reviewer[bot]';
export const ACTIONS = 'github-actions[bot]';

/** The heading keeps two repositories from having the same first commit by chance. */
export const firstFiles = (heading: string) => ({
  'README.md': `# ${heading}\n\nThe guides are in \`docs/\`.\n`,
  'docs/install.md': '# Getting started\n\nTo instal the tool, run `make`.\n',
});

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
  /** Requests charged to each account's quota. An App's also count for their installation, which has its own. */
  readonly charged = new Map<Account | Installation | undefined, number>();
  /** The accounts whose token is a fine-grained one, with the repositories that it is for. */
  readonly narrowTokens = new Map<Account, Set<Repository>>();
  readonly events = new Events(this);
  readonly quotaResetsAt = Math.floor(Date.now() / 1000) + 3600;
  readonly main: Repository;
  /** Whether `since` takes in items stamped with that very second. GitHub has been seen to do both. */
  since: 'inclusive' | 'exclusive' = 'inclusive';
  app?: App;
  /** By present and former names, in lower case. A new repository takes a former name over. */
  readonly #names = new Map<string, Repository>();

  constructor({ empty = false } = {}) {
    const organisation = this.addAccount('acme', { type: 'Organization' });
    this.addAccount('owner', { permission: 'admin' });
    this.addAccount('outsider');
    this.addAccount('ghost');
    this.addAccount('Copilot', { type: 'Bot' });
    for (const login of ['writer', STEWARD, 'helper[bot]', ACTIONS]) {
      this.addAccount(login, { permission: 'write', isSteward: login === STEWARD });
    }
    this.main = this.addRepository(organisation, 'docs', { files: empty ? undefined : firstFiles('Docs') });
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
  authenticate(header: string): Credential {
    const [scheme, value = ''] = header.split(' ');
    const candidates = sameName(scheme, 'basic')
      ? Buffer.from(value, 'base64').toString().split(':')
      : [value];
    const { app } = this;
    if (app?.signed(value)) return { viewer: app.account, proof: 'appKey' };
    const ofApp = candidates.map((token) => app?.credentialOf(token)).find(Boolean);
    if (ofApp) return ofApp;
    const token = candidates.findLast((candidate) => candidate.startsWith('token-'));
    const viewer = token && this.account(token.slice('token-'.length));
    if (!viewer) return {};
    const selected = this.narrowTokens.get(viewer);
    return { viewer, proof: 'token', covers: selected && ((repository) => selected.has(repository)) };
  }

  /** An owner that does not exist yet becomes an organisation. */
  owner(login: string): Account {
    return this.account(login) ?? this.addAccount(login, { type: 'Organization' });
  }

  addRepository(owner: Account, name: string, options: RepositoryOptions = {}): Repository {
    const repository = new Repository(this, owner, name, options);
    this.repositories.push(repository);
    this.#names.set(repository.fullName.toLowerCase(), repository);
    return repository;
  }

  /** Its former name leads to it from now on. */
  moveRepository(repository: Repository, owner: Account, name: string) {
    Object.assign(repository, { owner, name });
    this.#names.set(repository.fullName.toLowerCase(), repository);
  }

  removeRepository(repository: Repository) {
    this.repositories.splice(this.repositories.indexOf(repository), 1);
    for (const [name, named] of this.#names) if (named === repository) this.#names.delete(name);
  }

  /** By its present or a former name. */
  repository(fullName: string): Repository | undefined {
    return this.#names.get(fullName.toLowerCase());
  }

  forkOf(parent: Repository, login: string): Repository | undefined {
    return this.repositories.find((fork) => fork.parent === parent && sameName(fork.owner.login, login));
  }

  fork(parent: Repository, owner: Account): Repository {
    const known = this.forkOf(parent, owner.login);
    if (known) return known;
    const fork = this.addRepository(owner, parent.name, { parent });
    fork.copyBranches(parent);
    return fork;
  }
}
