import { generateKeyPairSync, randomBytes, verify, type KeyPairKeyObjectResult } from 'node:crypto';
import { nextId, type Account } from './records.ts';

let keys: KeyPairKeyObjectResult | undefined;
const keyPair = () => (keys ??= generateKeyPairSync('rsa', { modulusLength: 2048 }));

/** A GitHub App that is installed on the main repository. */
export class App {
  readonly id = '4242';
  readonly installation = nextId();
  readonly slug: string;
  readonly account: Account;
  /** What its installation lists. The stand-in does not hold its calls to them. */
  permissions: Record<string, string> = {
    ...{ contents: 'write', issues: 'write', pull_requests: 'write' },
    ...{ metadata: 'read', checks: 'read', statuses: 'read', actions: 'read' },
  };
  installed = true;
  /** Every installation token so far, oldest first. */
  readonly tokens: string[] = [];
  /** For this many milliseconds a new token is unknown, and for as long again it may not write. */
  tokenDelay = 0;
  readonly #issuedAt = new Map<string, number>();
  #expired = 0;

  constructor(slug: string, account: Account) {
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

  issueToken() {
    const token = `ghs_${this.id}_${randomBytes(24).toString('hex')}`;
    this.tokens.push(token);
    this.#issuedAt.set(token, performance.now());
    return token;
  }

  /** As if an hour had passed for every token so far. */
  expireTokens() {
    this.#expired = this.tokens.length;
  }

  accepts(token: string) {
    return (
      this.installed && this.tokens.includes(token, this.#expired) && this.#age(token) >= this.tokenDelay
    );
  }

  /** Takes an Authorization header of the API or of git. */
  lacksPermissionsYet(header: string) {
    const [scheme, value = ''] = header.split(' ');
    const token = /^basic$/i.test(scheme) ? atob(value).split(':')[1] : value;
    return this.#age(token) < 2 * this.tokenDelay;
  }

  #age(token: string) {
    return performance.now() - (this.#issuedAt.get(token) ?? -Infinity);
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
