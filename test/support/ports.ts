import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Below the range from which Linux (32768 up) and macOS (49152 up) serve outgoing connections and port 0.
const [first, size] = [10_000, 11_000];

/**
 * A loopback port that is free and stays so. Its twin, `size` higher, is held for as long as this process
 * lives, so that neither this test run nor one beside it hands the port out again.
 */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < 1000; tries++) {
    const port = first + randomInt(size);
    if (!(await listen(port + size))) continue;
    const probe = await listen(port);
    if (!probe) continue;
    await once(probe.close(), 'close');
    return port;
  }
  throw new Error('Found no free loopback port.');
}

function listen(port: number) {
  const server = createServer((socket) => socket.destroy())
    .listen(port, '127.0.0.1')
    .unref();
  return once(server, 'listening').then(
    () => server,
    () => undefined,
  );
}
