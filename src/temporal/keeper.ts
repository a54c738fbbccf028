// Runs the embedded server, beside it in its private network, and hands the service a connection to each port that
// it asks for. Node is given this file as it stands, from src/ or dist/, so it must stay plain JavaScript.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';

const [program = '', ...args] = process.argv.slice(2);
const server = spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'] });
server.on('exit', () => process.exit());

process.on('message', (order) => {
  const [id = '', port] = String(order).split(' ');
  // Paused, so that the server's first bytes are still unread when the socket is handed over.
  const socket = connect({ host: '127.0.0.1', port: Number(port), noDelay: true }).pause();
  socket.on('connect', () => process.send?.(id, socket, undefined, () => undefined));
  socket.on('error', () => process.send?.(id, undefined, undefined, () => undefined));
});

// The service has let go, or has died. All that the server acknowledged is on disk, so it is not given long.
if (process.connected) await once(process, 'disconnect');
server.kill('SIGTERM');
setTimeout(() => server.kill('SIGKILL'), 2000);
