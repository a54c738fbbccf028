import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listen } from '../../../src/platforms/listen.ts';
import type { Answer } from '../github/http/answer.ts';
import { Faults, seenRequest, type SeenRequest } from '../github/http/faults.ts';
import { send } from '../github/http/server.ts';

/** Gitea gets the whole request, and finishes it even if the client dies meanwhile. */
async function passOn(target: string, { method, headers, url }: IncomingMessage, body: Buffer) {
  const answer = await new Promise<IncomingMessage>((resolve, reject) =>
    request(target + url, { method, headers, agent: false }, resolve)
      .on('error', reject)
      .end(body),
  );
  const ofOneHop = ['connection', 'content-length', 'transfer-encoding'];
  const kept = Object.entries(answer.headers).filter(([name]) => !ofOneHop.includes(name));
  return {
    status: answer.statusCode,
    headers: Object.fromEntries(kept),
    raw: await buffer(answer),
  } as Answer;
}

/** A proxy in front of Gitea, with the GitHub stand-in's journal and those of its faults that need no knowledge of the API. */
export async function startFront(target: string) {
  const faults = new Faults();
  const requests: SeenRequest[] = [];

  async function serve(incoming: IncomingMessage, outgoing: ServerResponse) {
    const body = await buffer(incoming);
    const headers = incoming.headers as Record<string, string>;
    const seen = seenRequest(incoming.method, new URL(incoming.url, target), headers, body);
    requests.push(seen);
    const effects = faults.strike(seen);
    for (const { before } of effects) await before?.(seen);
    const refusal = effects.find(({ instead }) => instead)?.instead?.();
    if (refusal === 'drop') return outgoing.destroy();
    let answer = refusal ?? (await passOn(target, incoming, body));
    for (const { after, rewrite } of refusal ? [] : effects) {
      await after?.(seen);
      answer = rewrite?.(answer) ?? answer;
    }
    send(outgoing, answer, seen, effects);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    serve(incoming, outgoing).catch(() => outgoing.destroy());
  });
  const { port, close } = await listen(server, { host: '127.0.0.1', port: 0 });
  return { url: `http://127.0.0.1:${port}`, faults, requests, close };
}

export type Front = Awaited<ReturnType<typeof startFront>>;
