import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Tokens } from '../../../src/domain/usage.ts';
import { answerFor, fullName } from './answers.ts';
import { anthropic } from './formats/anthropic.ts';
import { chat } from './formats/chat.ts';
import { google } from './formats/google.ts';
import { responses } from './formats/responses.ts';
import { Player, type ModelRequest, type Script, type Step } from './script.ts';

export type { ModelRequest, Script, Step };

export const formats = { anthropic, chat, responses, google };

/** Answers one request in the provider's place. */
export type Mishap = (response: ServerResponse) => unknown;

export interface ScriptedModel {
  /** The value for `agent.baseUrl`. */
  url: string;
  /** The `agent` section of the settings, for the real OpenCode on this model. */
  settings: { use: 'opencode'; model: string; baseUrl: string };
  /** What routers and workers have asked so far. */
  requests: ModelRequest[];
  /** Every request as it arrived, those for titles and the like too. */
  received: { url: string; headers: IncomingHttpHeaders; body: string; port?: number }[];
  /** What the provider charges for, an entry for each answer. One that its client left is billed as far as it got. */
  bills: { model: string; tokens: Tokens }[];
  /** The next requests get these, one each, and are not billed. */
  mishaps: Mishap[];
  /** Replaces the script. */
  play(script: Script): void;
  close(): Promise<void>;
}

/** A provider on loopback, in four formats, whose model follows a script. With a `key`, it takes no other. */
export async function startScriptedModel(
  script: Script = {},
  { key }: { key?: string } = {},
): Promise<ScriptedModel> {
  const player = new Player();
  player.play(script);
  const { received, bills, mishaps }: Pick<ScriptedModel, 'received' | 'bills' | 'mishaps'> = {
    received: [],
    bills: [],
    mishaps: [],
  };

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const { url = '', headers, socket } = request;
    const raw = await text(request);
    received.push({ url, headers, body: raw, port: socket.remotePort });
    const [path] = url.split('?');
    const format = Object.values(formats).find((format) => format.path.test(path));
    const mishap = mishaps.shift();
    if (mishap) return mishap(response);
    if (!format) return fail(response, 404, `No such path: ${path}`);
    if (key && format.key(headers) !== key) {
      return fail(response, 401, `Incorrect API key provided: ${format.key(headers)}`);
    }

    const body = JSON.parse(raw);
    const tools = format.tools(body);
    const step = await player.answer(tools.map(fullName), format.messages(body), Buffer.byteLength(raw));
    if ('fail' in step) return fail(response, step.fail, step.message);
    const { outputTokens } = step;
    const answer = { ...answerFor(step, tools), outputTokens };
    const tokens = { ...format.tokens, output: outputTokens ?? format.tokens.output };
    const bill = { model: body.model ?? /models\/(.+):/.exec(path)?.[1], tokens };
    bills.push(bill);
    if (!body.stream && !path.endsWith(':streamGenerateContent')) {
      return response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify(format.whole(answer, body)));
    }
    const { start, end } = format.stream(answer, body);
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' }).write(start.join(''));
    if ('halfway' in step) await step.halfway?.();
    if (response.destroyed) bill.tokens = { ...tokens, output: tokens.output / 2 };
    response.end(end.join(''));
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch((error) => fail(response, 400, error.message));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;

  return {
    url,
    settings: { use: 'opencode', model: 'scripted/model', baseUrl: url },
    requests: player.requests,
    received,
    bills,
    mishaps,
    play: (next) => player.play(next),
    close: async () => server.close().closeAllConnections(),
  };
}

function fail(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) return void response.destroy();
  response.writeHead(status, { 'content-type': 'application/json', 'retry-after': '0.01' });
  response.end(JSON.stringify({ type: 'error', error: { code: status, message } }));
}
