import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import type { Context } from 'mocha';

/** Only root can act as another account. */
export function needsRoot(context: Context) {
  if (process.getuid?.() !== 0) context.skip();
}

/** Unlike `fetch`, it sends any header, `Host` included. With a body it is a POST. */
export async function visit(port: number, headers = {}, path = '/', body?: string) {
  const method = body === undefined ? 'GET' : 'POST';
  const [response] = await once(
    request({ host: '127.0.0.1', port, path, method, headers }).end(body),
    'response',
  );
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

/** The text of a request, with the password that a browser would send. */
export function get(path: string, password?: string) {
  const login = password ? `authorization: Basic ${btoa(`anyone:${password}`)}\r\n` : '';
  return `GET ${path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n${login}\r\n`;
}

/** Sends this to a loopback port from the account `nobody`, and gives all that comes back. */
export async function sendAsNobody(port: number, bytes: string) {
  const script = `process.setuid(65534);
    const socket = net.connect(${port}, '127.0.0.1').on('error', () => undefined);
    socket.setTimeout(20_000, () => socket.destroy()).pipe(process.stdout);
    socket.write(${JSON.stringify(bytes)});`;
  return (await promisify(execFile)(process.execPath, ['-e', script], { env: {} })).stdout;
}
