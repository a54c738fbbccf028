// Runs inside a sandbox's private network, and joins its ports to the Unix sockets beside this file.
// It is copied there as it stands, from src/ or dist/, so it must stay plain JavaScript that imports only Node.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';

// Spares it from an agent's `pkill node`.
process.title = 'steward-bridge';
process.chdir(import.meta.dirname);

const LOOPBACK = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];

const control = connect('control');
for await (const order of createInterface({ input: control })) {
  const [verb, path = '', port, host] = order.split(' ');
  if (verb === 'listen') {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (inside) => {
      const outside = connect({ path, allowHalfOpen: true });
      pipeline(inside, outside, () => undefined);
      pipeline(outside, inside, () => undefined);
    });
    try {
      await once(server.listen(Number(port), host), 'listening');
      control.write('+');
    } catch {
      control.write('-');
    }
  } else if (verb === 'dial') {
    const outside = connect({ path, allowHalfOpen: true });
    const inside = connect({
      host: 'localhost',
      port: Number(port),
      allowHalfOpen: true,
      autoSelectFamily: true,
      lookup: (_name, _options, answer) => answer(null, LOOPBACK),
    });
    pipeline(inside, outside, () => undefined);
    pipeline(outside, inside, () => undefined);
  } else {
    process.stdout.write('ready\n');
  }
}
