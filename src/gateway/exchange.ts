import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { Dispatcher } from 'undici';
import { mayRefuseImages } from './images.ts';
import { messageOf } from '../domain/message-of.ts';
import type { ModelFault } from '../domain/usage.ts';
import { AnswerReader } from './answer-reader.ts';
import type { Bill } from './bill.ts';
import type { ModelCall } from './call.ts';
import { connectionFault, faultInAnswer, faultInStream } from './faults.ts';
import { answerHeaders } from './headers.ts';
import { Scrubber } from './scrubber.ts';
import type { Upstream } from './upstream.ts';

const ERROR_LIMIT = 64 * 2 ** 10;

/** One request to the provider, and the agent that waits for its answer. */
export interface Exchange {
  readonly call: ModelCall;
  readonly bill: Bill;
  /** The key, which no answer may pass on. */
  readonly secret: string | undefined;
  readonly response: ServerResponse;
  /** The agent listens no longer. The answer is still read, for the usage at its end. */
  readonly agentGone: AbortSignal;
  /** The answer is read no further. */
  readonly cut: AbortSignal;
}

/** Why no answer was passed on. */
type Setback = ModelFault | 'imagesRefused';

/** Passes the answer on and settles the bill. After a setback, `response` is left open for the caller. */
export async function runExchange(upstream: Upstream, exchange: Exchange): Promise<Setback | undefined> {
  const { call, bill, cut } = exchange;
  try {
    const answer = await upstream.send(call, cut, () => bill.open());
    return await (answer.statusCode < 300 ? passAnswer(answer, exchange) : passError(answer, exchange));
  } catch (error) {
    if (!cut.aborted) return connectionFault(call.url.host, error);
    bill.update();
    return { kind: 'passing', reason: `${call.url.host} gave no answer for as long as the agent waited.` };
  } finally {
    bill.close();
  }
}

async function passAnswer(
  answer: Dispatcher.ResponseData,
  exchange: Exchange,
): Promise<ModelFault | undefined> {
  const { call, bill, secret, response, agentGone } = exchange;
  const reader = new AnswerReader(call.format);
  // A local server's key may be a word such as "placeholder", which the model must be able to write.
  const scrubber = new Scrubber(/^[a-z]{1,15}$/i.test(secret ?? '') ? undefined : secret);
  const chunks: AsyncIterable<Buffer> = answer.body;
  let broken = 'it ended early';
  bill.follow(reader);
  try {
    response.writeHead(answer.statusCode, answerHeaders(answer.headers, secret)).flushHeaders();
    for await (const chunk of chunks) {
      const clean = scrubber.push(chunk);
      reader.feed(clean);
      if (agentGone.aborted || response.write(clean)) continue;
      await once(response, 'drain', { signal: agentGone }).catch(() => undefined);
    }
    reader.end();
  } catch (error) {
    broken = messageOf(error);
  }
  if (reader.error !== undefined && !reader.usage && reader.written === 0) bill.cancel();
  else bill.update();

  const fault = faultInReading(call, reader, broken);
  if (!fault) response.end(scrubber.end());
  return fault;
}

function faultInReading(
  { url: { host }, isStream }: ModelCall,
  reader: AnswerReader,
  broken: string,
): ModelFault | undefined {
  if (reader.error !== undefined) return faultInStream(host, reader.error, Date.now());
  const unread = (why: string): ModelFault => ({
    kind: 'passing',
    reason: `The answer from ${host} could not be read: ${why}.`,
  });
  if (!reader.isComplete) return unread(broken);
  if (!isStream || reader.form === 'stream') return undefined;
  // OpenCode would take it for an empty stream.
  if (reader.written === 0) return unread('it is neither a stream nor an error');
  const reason = `${host} was asked for a stream and answered in one piece, which agents cannot read. Turn streaming on there, or correct the baseUrl.`;
  return { kind: 'lasting', reason };
}

async function passError(answer: Dispatcher.ResponseData, exchange: Exchange): Promise<Setback | undefined> {
  const { call, bill, secret, response } = exchange;
  const { statusCode: status, headers } = answer;
  bill.cancel();
  const scrubber = new Scrubber(secret);
  const chunks: AsyncIterable<Buffer> = answer.body;
  let body = Buffer.alloc(0);
  for await (const chunk of chunks) {
    body = Buffer.concat([body, scrubber.push(chunk)]);
    if (body.length > ERROR_LIMIT) break;
  }
  if (body.length <= ERROR_LIMIT) body = Buffer.concat([body, scrubber.end()]);

  if (call.imageless && mayRefuseImages(status, body.toString())) return 'imagesRefused';
  const fault = faultInAnswer({ host: call.url.host, status, headers, text: body.toString() }, Date.now());
  // An agent does without a count of tokens, which many servers do not offer.
  if (fault && !call.isFree) return fault;
  response.writeHead(status, answerHeaders(headers, secret)).end(body);
  return undefined;
}
