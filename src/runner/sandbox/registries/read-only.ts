import { isLoopback } from '../../../platforms/loopback.ts';
import { type Endpoint, HostList, toEndpoint } from '../host-list.ts';
import type { ProcessSpec } from '../sandbox.ts';
import type { Authority } from './authority.ts';
import { RegistryRelay } from './relay.ts';
import { readTrusted, type TrustSettings, writeTrust } from './trust.ts';

/** The registries of one sandbox, but for those that its hosts open fully. */
export class ReadOnlyRegistries {
  /** All that the sandbox may reach with any request. */
  readonly openHosts: HostList;
  readonly #relays: RegistryRelay[];
  readonly #authority: Authority;
  readonly #env: ProcessSpec['env'];
  readonly #javaStores: readonly string[];
  #trusted: readonly string[] = [];

  constructor(spec: ProcessSpec, authority: Authority, javaStores: readonly string[]) {
    const { hosts, registries = [], logins = [], env, onDenied } = spec;
    const listed = new HostList(hosts);
    const urls = registries.map((registry) => new URL(registry));
    const opened = urls.filter((url) => listed.listing(toEndpoint(url)) !== 'unlisted');
    // With its port, so that a registry on the local network is allowed too.
    this.openHosts = new HostList([
      ...hosts,
      ...opened.map((url) => `${url.hostname}:${toEndpoint(url).port}`),
    ]);
    const origins = new Set(urls.filter((url) => !opened.includes(url)).map(({ origin }) => origin));
    this.#relays = [...origins].map((origin) => {
      const paths = urls.filter((url) => url.origin === origin).map(({ pathname }) => pathname);
      return new RegistryRelay({ origin, paths, logins, authority, trusted: () => this.#trusted, onDenied });
    });
    this.#authority = authority;
    this.#env = env;
    this.#javaStores = javaStores;
  }

  /** Most programs skip the proxy for these. */
  get loopback(): RegistryRelay[] {
    return this.#relays.filter(({ endpoint }) => isLoopback(endpoint.host));
  }

  at(target: Endpoint | undefined): RegistryRelay | undefined {
    return this.#relays.find(
      ({ endpoint }) => endpoint.host === target?.host && endpoint.port === target.port,
    );
  }

  /** To be awaited before the sandbox starts. */
  async writeTrust(dir: string, seenAs: string): Promise<TrustSettings> {
    if (!this.#relays.some(({ usesTls }) => usesTls)) return { env: {}, mounts: [] };
    const [authority, trusted] = await Promise.all([this.#authority.certificate(), readTrusted(this.#env)]);
    this.#trusted = trusted.all;
    return writeTrust({ dir, seenAs, javaStores: this.#javaStores }, authority, trusted, this.#env);
  }

  async close(): Promise<void> {
    await Promise.all(this.#relays.map((relay) => relay.close()));
  }
}
