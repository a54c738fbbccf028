import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type FileHandle, mkdtemp, open, rm, writeFile } from 'node:fs/promises';
import { connect, createServer, type ListenOptions, type Server, type Socket } from 'node:net';
import { extname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import type { Endpoint, HostList } from './host-list.ts';
import { openOperatorPort, type OperatorPort } from './operator-port.ts';
import { previewGate } from './preview.ts';
import { createProxy, USUAL_PROXY } from './proxy.ts';
import type { Authority } from './registries/authority.ts';
import { ReadOnlyRegistries } from './registries/read-only.ts';
import type { ProcessSpec } from './sandbox.ts';
import { type Dial, forward, splice } from './splice.ts';

/** Where a network's directory appears inside the sandbox, read-only. */
export const NETWORK_MOUNT = '/run/steward';

/** Read when this module loads, so both ends are of one version whatever happens to the installation later. */
const BRIDGE = readFileSync(new URL(`bridge${extname(import.meta.url)}`, import.meta.url));
const MAX_CONNECTIONS = 512;
const LOCAL = '127.0.0.1';

/** What the networks of one runner share. */
export interface Networks {
  readonly dir: string;
  /** The jobs' ports. One sandbox reaches another's directly, not through the operator's gate. */
  readonly served: Map<number, Dial>;
  readonly authority: Authority;
  readonly tokenFile: string | undefined;
  readonly javaStores: readonly string[];
}

/**
 * The host's end of one sandbox's private network. Every socket is the host's own and only the bridge
 * dials, so the host never connects to a path that the sandbox could have replaced.
 */
export class Network {
  readonly dir: string;
  readonly env: Record<string, string> = {};
  /** Arguments for bubblewrap. */
  readonly mounts: string[] = [];
  readonly #registries: ReadOnlyRegistries;
  readonly #handle: FileHandle;
  readonly #shared: Networks;
  readonly #servers: Server[] = [];
  readonly #connections = new Set<Socket>();
  readonly #orders = new PassThrough();
  /** The bridge answers each `listen` with one byte, in order. */
  readonly #unanswered: ((listening: boolean) => void)[] = [];
  readonly #bridged = new Map<string, Promise<void>>();
  #hasLapsed: ProcessSpec['hasLapsed'];
  #mayConnect: ProcessSpec['mayConnect'];
  #preview: OperatorPort | undefined;
  #sockets = 0;
  #over = false;

  private constructor(dir: string, handle: FileHandle, shared: Networks, registries: ReadOnlyRegistries) {
    this.#registries = registries;
    this.#shared = shared;
    this.dir = dir;
    this.#handle = handle;
  }

  static async open(shared: Networks, spec: ProcessSpec): Promise<Network> {
    const registries = new ReadOnlyRegistries(spec, shared.authority, spec.build ? shared.javaStores : []);
    const dir = await mkdtemp(join(shared.dir, 'net-'));
    const network = new Network(dir, await open(dir), shared, registries);
    try {
      await network.#start(spec, registries.openHosts);
    } catch (error) {
      await network.close();
      throw error;
    }
    return network;
  }

  /** Holds `argv` back until the bridge listens. The bridge gets none of its variables or input. */
  wrap(argv: readonly string[]): string[] {
    const bridge = `(env -i "$0" ${NETWORK_MOUNT}/bridge.mjs </dev/null &) | read -r ready`;
    return ['/bin/sh', '-c', `${bridge} && exec "$@"`, process.execPath, ...argv];
  }

  reach(port: number): Promise<void> {
    return this.#forward({ host: LOCAL, port });
  }

  async close(): Promise<void> {
    this.#giveUp();
    if (this.#preview) this.#shared.served.delete(this.#preview.port);
    await this.#preview?.close();
    for (const connection of this.#connections) connection.destroy();
    await Promise.all(this.#servers.map((server) => once(server.close(), 'close')));
    await this.#registries.close();
    await this.#handle.close();
    await rm(this.dir, { recursive: true, force: true });
  }

  async #start(spec: ProcessSpec, hosts: HostList): Promise<void> {
    const { reaches = [], serves, onDenied } = spec;
    this.#hasLapsed = spec.hasLapsed;
    this.#mayConnect = spec.mayConnect;
    const forwarded = [...reaches.map((port) => ({ host: LOCAL, port })), ...hosts.loopback];
    const mirrors = this.#registries.loopback;
    const taken = [...forwarded, ...mirrors.map(({ endpoint }) => endpoint)];
    const privileged = taken.find(({ port }) => port < 1024);
    if (privileged)
      throw new Error(`Port ${privileged.port} cannot be bridged into the sandbox. Use one above 1023.`);

    await writeFile(join(this.dir, 'bridge.mjs'), BRIDGE);
    const trust = await this.#registries.writeTrust(this.dir, NETWORK_MOUNT);
    this.mounts.push(...trust.mounts);
    const control = await this.#listen(this.#socket('control'), (bridge) => {
      control.close();
      this.#orders.pipe(bridge);
      bridge.on('data', (answers) =>
        answers.forEach((answer) => this.#unanswered.shift()?.(answer === 0x2b)),
      );
      bridge.on('end', () => this.#giveUp());
    });
    if (serves !== undefined) await this.#serve(serves);

    let proxyPort = USUAL_PROXY.port;
    while (proxyPort === serves || taken.some(({ port }) => port === proxyPort)) proxyPort += 1;
    const proxy = `http://${LOCAL}:${proxyPort}`;
    const direct = `localhost,${LOCAL},::1`;
    Object.assign(this.env, trust.env, {
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
      NO_PROXY: direct,
      NODE_USE_ENV_PROXY: '1',
    });
    Object.assign(this.env, { http_proxy: proxy, https_proxy: proxy, no_proxy: direct });
    // Yarn 2 and later heed no other variable, and have none for exceptions. The proxy serves loopback mirrors too.
    Object.assign(this.env, { YARN_HTTP_PROXY: proxy, YARN_HTTPS_PROXY: proxy });

    // These are answered once the sandbox runs, and can fail only if it dies first.
    const answers = [
      this.#bridge({ host: LOCAL, port: proxyPort }, createProxy(hosts, this.#registries, onDenied)),
      ...forwarded.filter(({ port }) => port !== serves).map((endpoint) => this.#forward(endpoint)),
      ...mirrors.map((mirror) => this.#bridge(mirror.endpoint, (connection) => mirror.accept(connection))),
    ];
    void Promise.allSettled(answers);
    this.#orders.write('start\n');
  }

  #forward({ host, port }: Endpoint): Promise<void> {
    return this.#bridge({ host, port }, (connection) => {
      if (this.#hasLapsed?.(port)) return void connection.destroy();
      const job = toAddress(host) === LOCAL && this.#shared.served.get(port);
      if (job) return forward(connection, job);
      splice(connection, this.#track(connect({ host, port, allowHalfOpen: true, noDelay: true })));
    });
  }

  /** Has the bridge listen inside, and pass each connection to `accept`. */
  #bridge({ host, port }: Endpoint, accept: (connection: Socket) => void): Promise<void> {
    if (this.#over)
      return Promise.reject(new Error(`Cannot bridge port ${port}: the sandbox's network is gone.`));
    const address = `${port} ${toAddress(host)}`;
    const admit = (connection: Socket): void =>
      this.#mayConnect?.(port) === false ? void connection.destroy() : accept(connection);
    const bridged = this.#bridged.get(address) ?? this.#order(address, admit);
    this.#bridged.set(address, bridged);
    return bridged;
  }

  async #order(address: string, accept: (connection: Socket) => void): Promise<void> {
    const name = String((this.#sockets += 1));
    const listening = this.#listen(this.#socket(name), accept);
    const answer = new Promise<boolean>((resolve) => this.#unanswered.push(resolve));
    this.#orders.write(`listen ${name} ${address}\n`);
    await listening;
    if (await answer) return;
    this.#bridged.delete(address);
    throw new Error(`Port ${parseInt(address)} is taken inside the sandbox.`);
  }

  /** For each visitor the bridge is asked to dial out. */
  async #serve(port: number): Promise<void> {
    const waiting: ((connection: Socket) => void)[] = [];
    await this.#listen(this.#socket('served'), (connection) => {
      const next = waiting.shift();
      if (next) next(connection);
      else connection.destroy();
    });
    const dial: Dial = () =>
      new Promise((resolve, reject) => {
        if (waiting.length >= MAX_CONNECTIONS)
          return reject(new Error(`Port ${port} has too many visitors.`));
        waiting.push(resolve);
        this.#orders.write(`dial served ${port}\n`);
      });
    this.#preview = await openOperatorPort(port, previewGate(dial, this.#shared.tokenFile));
    this.#shared.served.set(port, dial);
  }

  /** Named through the open directory, since a socket's path may have only 108 bytes. */
  #socket(name: string): ListenOptions {
    return { path: `/proc/self/fd/${this.#handle.fd}/${name}` };
  }

  async #listen(where: ListenOptions, accept: (connection: Socket) => void): Promise<Server> {
    const server = createServer({ allowHalfOpen: true }, (connection) => accept(this.#track(connection)));
    server.maxConnections = MAX_CONNECTIONS;
    this.#servers.push(server);
    await once(server.listen(where), 'listening');
    return server;
  }

  #track(connection: Socket): Socket {
    this.#connections.add(connection);
    return connection.on('error', () => undefined).on('close', () => this.#connections.delete(connection));
  }

  #giveUp(): void {
    this.#over = true;
    for (const answer of this.#unanswered.splice(0)) answer(false);
  }
}

function toAddress(host: string): string {
  return host === 'localhost' ? LOCAL : host;
}
