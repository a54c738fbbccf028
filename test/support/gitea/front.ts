import { createServer, request } from 'node:http';
import { listen } from '../../../src/platforms/listen.ts';

/** A proxy in front of Gitea, which fails as one can. A fault strikes the next POST. */
export async function startFront(target: string) {
  const faults = { isDown: false, losesAnswer: false, retryAfter: 0 };
  const server = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const { isDown, losesAnswer, retryAfter } = faults;
    const strikes = method === 'POST';
    if (strikes) Object.assign(faults, { losesAnswer: false, retryAfter: 0 });
    if (isDown) return void outgoing.writeHead(502).end('<h1>Bad Gateway</h1>');
    if (strikes && retryAfter) return void outgoing.writeHead(429, { 'retry-after': retryAfter }).end();
    const onward = request(target + url, { method, headers }, (answer) => {
      if (strikes && losesAnswer) return void answer.resume().on('end', () => outgoing.destroy());
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  });
  const { port, close } = await listen(server, { host: '127.0.0.1', port: 0 });
  return { url: `http://127.0.0.1:${port}`, faults, close };
}
