import assert from 'node:assert/strict';
import type { Cap, Meter, ModelFault, ModelRequest } from '../../../src/domain/usage.ts';
import { type Gateway, type GatewayOptions, modelEndpoint, openGateway } from '../../../src/gateway/index.ts';
import { providers, type WireFormat } from '../../../src/gateway/providers.ts';
import { type Mishap, type ScriptedModel, startScriptedModel } from '../../support/model/index.ts';

export const KEY = 'sk-the-providers-own-key';

const messages = [{ role: 'user', content: 'Hello' }];
const report = { name: 'report' };

/** For each format: a model, and a request as its SDK sends it. */
export const samples = {
  anthropic: {
    model: 'anthropic/claude-sonnet-4-5',
    path: '/messages?beta=true',
    header: 'x-api-key',
    body: { model: 'claude-sonnet-4-5', stream: true, messages, tools: [report] },
  },
  chat: {
    model: 'groq/openai/gpt-oss-120b',
    path: '/chat/completions',
    header: 'authorization',
    body: {
      model: 'openai/gpt-oss-120b',
      stream: true,
      messages,
      tools: [{ type: 'function', function: report }],
    },
  },
  responses: {
    model: 'openai/gpt-5',
    path: '/responses',
    header: 'authorization',
    body: { model: 'gpt-5', stream: true, input: messages, tools: [{ type: 'function', ...report }] },
  },
  google: {
    model: 'google/gemini-2.5-pro',
    path: '/models/gemini-2.5-pro:streamGenerateContent?alt=sse',
    header: 'x-goog-api-key',
    body: {
      contents: [{ role: 'user', parts: [{ text: 'Hello' }] }],
      tools: [{ functionDeclarations: [report] }],
    },
  },
};

export const everyFormat = Object.keys(samples) as WireFormat[];

export class ListMeter implements Meter {
  cap: Cap | undefined;
  readonly faults: ModelFault[] = [];
  readonly #records = new Map<string, ModelRequest>();

  get records() {
    return [...this.#records.values()];
  }

  admit = async () => this.cap;
  fault = (fault: ModelFault) => void this.faults.push(fault);
  record = async (request: ModelRequest) => {
    this.#records.set(request.id, request);
    return this.cap;
  };
}

/** A gateway and a provider for each test. */
export function gatewayRig() {
  const open: Gateway[] = [];
  const warnings: string[] = [];
  const rig = {
    provider: undefined as unknown as ScriptedModel,
    warnings,

    /** A turn's grant, and a client that holds its token. */
    async turn(format: WireFormat, settings: object = {}, options: Partial<GatewayOptions> = {}) {
      const { model, path, header, body } = samples[format];
      const env = { [providers.get(model.split('/')[0])!.key]: KEY };
      const endpoint = modelEndpoint({ use: 'opencode', model, baseUrl: rig.provider.url, env, ...settings });
      const timings = { retries: [1, 1], ...options.timings };
      const gateway = await openGateway({
        warn: (message) => warnings.push(message),
        env: {},
        ...options,
        timings,
      });
      open.push(gateway);
      const meter = new ListMeter();
      const grant = gateway.grant(endpoint!, meter);
      const headers = { [header]: header === 'authorization' ? `Bearer ${grant.token}` : grant.token };
      const post = (fields: object = {}, init: RequestInit & { path?: string } = {}) =>
        fetch(grant.baseUrl + (init.path ?? path), {
          method: 'POST',
          headers,
          body: JSON.stringify({ ...body, ...fields }),
          ...init,
        });
      /** The whole answer, or 'cut'. */
      const ask = (...request: Parameters<typeof post>) =>
        post(...request)
          .then((answer) => answer.text())
          .catch(() => 'cut');
      return { gateway, grant, meter, headers, post, ask };
    },
  };
  beforeEach(async () => {
    rig.provider = await startScriptedModel({}, { key: KEY });
  });
  afterEach(async () => {
    await Promise.all(open.splice(0).map((gateway) => gateway.close()));
    await rig.provider.close();
    assert.deepEqual(warnings.splice(0), []);
  });
  return rig;
}

/** It must say why, in a way that no agent retries or takes for a full context. */
export async function assertRefused(answering: Promise<Response>, reason: RegExp) {
  const answer = await answering;
  const text = await answer.text();
  assert.equal(answer.status, 400, text);
  assert.match(JSON.parse(text).error.message, reason);
  assert.doesNotMatch(text, /\d|token|limit|too l|exceed|overload|unavailable|try again/i);
}

export const streaming = (response: Parameters<Mishap>[0]) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' });

export const failing =
  (status: number, error: object, headers = {}): Mishap =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error }));
