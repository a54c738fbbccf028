import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const BYTES_PER_MILLISECOND = 100e6 / 8 / 1000;

/** Serves the packages that are installed in a project, behind one line of 100 Mbit/s with no latency. */
export async function startNpmRegistry(project: string): Promise<{ url: string; close(): void }> {
  const readJson = (path: string): Record<string, string> =>
    JSON.parse(readFileSync(join(project, path), 'utf8'));
  const installed = Object.keys(readJson('package-lock.json').packages)
    .filter((dir) => dir && existsSync(join(project, dir, 'package.json')))
    .map((dir) => ({ dir, manifest: readJson(join(dir, 'package.json')) }));
  const tarballs = new Map<string, Buffer>();
  let lineIsFreeAt = 0;

  function bodyOf(path: string): Buffer | undefined {
    const index = /^-\/(\d+)\.tgz$/.exec(path)?.[1];
    if (index !== undefined) {
      const args = ['cz', '--exclude=./node_modules', '--transform=s,^\\.,package,', '.'];
      const options = { cwd: join(project, installed[Number(index)].dir), maxBuffer: 2 ** 30 };
      if (!tarballs.has(index)) tarballs.set(index, execFileSync('tar', args, options));
      return tarballs.get(index);
    }
    const versions = installed.flatMap(({ manifest }, at) =>
      manifest.name === path
        ? [[manifest.version, { ...manifest, dist: { tarball: `${url}-/${at}.tgz` } }]]
        : [],
    );
    return versions.length > 0
      ? Buffer.from(JSON.stringify({ name: path, versions: Object.fromEntries(versions) }))
      : undefined;
  }

  const server = createServer((request, response) => {
    const body = bodyOf(decodeURIComponent(request.url?.slice(1) ?? ''));
    lineIsFreeAt = Math.max(lineIsFreeAt, performance.now()) + (body?.length ?? 0) / BYTES_PER_MILLISECOND;
    void sleep(lineIsFreeAt - performance.now()).then(() => response.writeHead(body ? 200 : 404).end(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { url, close: () => server.close().closeAllConnections() };
}
