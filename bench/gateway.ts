import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { chat } from '../test/support/model/formats/chat.ts';
import { duration, type Figure, median, percentile, type Size } from './figure.ts';
import type { HostState } from './gateway-host.ts';

const MIB = 2 ** 20;
const WARM_UP = 30;
/** An agent runs a tool between two requests, and no tool is quicker than this. */
const PAUSE = 10;

const fields = { model: 'deepseek-flash', stream: true, stream_options: { include_usage: true } };
const { start, end } = chat.stream({ text: 'A few words of an answer. ' }, fields);

interface Target {
  readonly baseUrl: string;
  readonly token: string;
}

export async function measure({ quick }: Size): Promise<Figure> {
  const samples = quick ? 20 : 200;
  const streamed = quick ? 20 : 200;
  let answer = async (response: ServerResponse): Promise<unknown> => response.write(start[0]);
  const provider = createServer((asked, response) =>
    asked.resume().on('end', () => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      void answer(response).then(() => response.end(end.join('')));
    }),
  );
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  const direct = {
    baseUrl: `http://127.0.0.1:${(provider.address() as AddressInfo).port}/v1`,
    token: 'none',
  };
  const host = fork(new URL('gateway-host.ts', import.meta.url), [direct.baseUrl], {
    execArgv: [...process.execArgv, '--expose-gc'],
  });
  const stateOfHost = async (): Promise<HostState> => {
    host.send('state');
    return (await once(host, 'message'))[0];
  };
  const agent = new Agent({ keepAlive: true });

  try {
    const [gateway] = await once(host, 'message');
    const sizes = [];
    for (const [name, bytes] of [
      ['2 KB', 2000],
      ['100 KB', 1e5],
      ['1 MB', 1e6],
    ] as const) {
      const body = conversationOf(bytes);
      const ours: number[] = [];
      const theirs: number[] = [];
      for (let sample = 0; sample < WARM_UP + samples; sample++) {
        ours.push(await firstByte(agent, gateway, body));
        theirs.push(await firstByte(agent, direct, body));
      }
      const [through, plain] = [ours.slice(WARM_UP), theirs.slice(WARM_UP)];
      const added = percentile(through, 95) - percentile(plain, 95);
      sizes.push({ name, added, plain: percentile(plain, 95), usually: median(through) - median(plain) });
    }

    const states: HostState[] = [];
    const events = start[0].repeat(Math.ceil(MIB / start[0].length));
    answer = async (response) => {
      for (let sent = 1; sent <= streamed; sent++) {
        if (!response.write(events)) await once(response, 'drain');
        if (sent === streamed / 10 || sent === streamed) states.push(await stateOfHost());
      }
    };
    await firstByte(agent, gateway, conversationOf(2000));
    assert.equal((await stateOfHost()).recorded, sizes.length * (WARM_UP + samples) + 1);

    const [early, late] = states;
    const grown = (late.held - early.held) / MIB;
    const mebibytes = (bytes: number): string => (bytes / MIB).toFixed(0);
    return {
      title: `time that the gateway adds to the first byte at p95, and its memory over a ${streamed} MiB stream`,
      measured: `${sizes.map(({ name, added }) => `${duration(added)} for ${name}`).join(', ')}; ${grown.toFixed(1)} MiB grown`,
      baseline: `${sizes.map(({ plain }) => duration(plain)).join(', ')} sent directly`,
      target: 'under 5 ms, no growth',
      met: sizes.every(({ added }) => added < 5) && grown < 2,
      notes: [
        `At the median it adds ${sizes.map(({ usually }) => duration(usually)).join(', ')}.`,
        `From a tenth of the stream to its end, the process went from ${mebibytes(early.held)} to ${mebibytes(late.held)} MiB in use,`,
        `and from ${mebibytes(early.resident)} to ${mebibytes(late.resident)} MiB resident.`,
      ],
    };
  } finally {
    agent.destroy();
    provider.close().closeAllConnections();
    host.disconnect();
    await once(host, 'exit');
  }
}

/** Tool results of 2 KB each, with quotes, line ends and some text beyond ASCII, which all slow parsing. */
function conversationOf(bytes: number): Buffer {
  const content = `${'  const name = "a line of some file";\n'.repeat(48)}… → 完`;
  const messages = Array.from({ length: bytes / 2000 }, (_, id) => ({
    role: 'tool',
    tool_call_id: `${id}`,
    content,
  }));
  return Buffer.from(JSON.stringify({ ...fields, messages }));
}

/** Milliseconds to the first byte of the answer's body. Returns after its last. */
async function firstByte(agent: Agent, { baseUrl, token }: Target, body: Buffer): Promise<number> {
  const headers = { authorization: `Bearer ${token}` };
  const sentAt = performance.now();
  let taken = NaN;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const asking = request(`${baseUrl}/chat/completions`, { method: 'POST', agent, headers }, (answer) =>
      resolve(answer.once('data', () => (taken = performance.now() - sentAt))),
    );
    asking.on('error', reject).end(body);
  });
  assert.equal(response.statusCode, 200);
  await finished(response);
  await sleep(PAUSE);
  return taken;
}
