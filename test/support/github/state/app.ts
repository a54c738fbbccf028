import { generateKeyPairSync, randomBytes, verify, type KeyPairKeyObjectResult } from 'node:crypto';
import { Installation } from './installation.ts';
import type { Account, Credential } from './records.ts';
import type { Repository } from './repository.ts';
import type { World } from './world.ts';

let keys: KeyPairKeyObjectResult | undefined;
const keyPair = () => (keys ??= generateKeyPairSync('rsa', { modulusLength: 2048 }));

/** A GitHub App with at most one installation for each owner. */
export class App {
  readonly id = '4242';
  readonly installations: Installation[] = [];
  readonly slug: string;
  readonly account: Account;
  /** What its installations list. The stand-in does not hold its calls to them. */
  permissions: Record<string, string> = {
    ...{ contents: 'write', issues: 'write', pull_requests: 'write' },
    ...{ metadata: 'read', checks: 'read', statuses: 'read', actions: 'write' },
  };
  /** While false, it is as if every installation had been removed. */
  installed = true;
  /** Every installation token so far, oldest first. */
  readonly tokens: string[] = [];
  /** For this many milliseconds a new token is unknown, and for as long again it may not write. */
  tokenDelay = 0;
  readonly #world: World;
  readonly #issued = new Map<string, { at: number; installation: Installation; only?: Repository[] }>();
  #expired = 0;

  constructor(world: World, slug: string, account: Account) {
    this.#world = world;
    this.slug = slug;
    this.account = account;
  }

  get privateKey() {
    return keyPair().privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
  }

  /** The variables with which Steward runs as this App. */
  get env() {
    return { GITHUB_APP_ID: this.id, GITHUB_APP_PRIVATE_KEY: this.privateKey };
  }

  /** On all of an owner's repositories, those to come included, or only on the named ones. */
  install(owner: string, only?: string[]) {
    const installation = new Installation(this.#world, this.#world.owner(owner), only);
    this.installations.push(installation);
    this.#world.events.installation(installation, 'created');
    return installation;
  }

  uninstall(installation: Installation) {
    this.installations.splice(this.installations.indexOf(installation), 1);
    this.#world.events.installation(installation, 'deleted');
  }

  installationOn(owner: string) {
    return this.installations.find((known) => known.owner === this.#world.account(owner));
  }

  installationFor(repository: Repository) {
    return this.installed ? this.installations.find((known) => known.covers(repository)) : undefined;
  }

  issueToken(installation: Installation, only?: Repository[]) {
    const token = `ghs_${this.id}_${randomBytes(24).toString('hex')}`;
    this.tokens.push(token);
    this.#issued.set(token, { at: performance.now(), installation, only });
    return token;
  }

  /** As if an hour had passed for every token so far. */
  expireTokens() {
    this.#expired = this.tokens.length;
  }

  /** A token loses a repository as soon as its installation does. */
  credentialOf(token: string): Credential | undefined {
    const { installation, only } = this.#issued.get(token) ?? {};
    if (!installation || !this.installed || !this.installations.includes(installation)) return undefined;
    if (!this.tokens.includes(token, this.#expired) || this.#age(token) < this.tokenDelay) return undefined;
    const covers = (repository: Repository) =>
      installation.covers(repository) && !installation.suspendedAt && (only?.includes(repository) ?? true);
    return { viewer: this.account, proof: 'installation', installation, covers };
  }

  /** Takes an Authorization header of the API or of git. */
  lacksPermissionsYet(header: string) {
    const [scheme, value = ''] = header.split(' ');
    const token = /^basic$/i.test(scheme) ? atob(value).split(':')[1] : value;
    return this.#age(token) < 2 * this.tokenDelay;
  }

  #age(token: string) {
    return performance.now() - (this.#issued.get(token)?.at ?? -Infinity);
  }

  /** Whether this is a current JSON Web Token under the App's key. */
  signed(token: string) {
    const [header, claims, signature] = token.split('.');
    if (!signature) return false;
    const content = Buffer.from(`${header}.${claims}`);
    if (!verify('sha256', content, keyPair().publicKey, Buffer.from(signature, 'base64url'))) return false;
    const { iss, iat, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString());
    const now = Date.now() / 1000;
    return `${iss}` === this.id && iat <= now && now < exp && exp <= now + 600;
  }
}
