import assert from 'node:assert/strict';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { pino } from 'pino';
import { createToken } from '../../../../src/app/commands/tokens.ts';
import { openApiDocument } from '../../../../src/http/api/openapi.ts';
import { startPanel } from '../../../../src/http/panel/app.tsx';
import { freePort } from '../../../support/ports.ts';
import { FilledLedger } from '../../../unit/app/filled-ledger.ts';

/** The document lets an answer gain fields. Here a field that it does not describe is a fault. */
export const document = JSON.parse(JSON.stringify(openApiDocument()), (key, value) =>
  value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value,
);

const ajv = addFormats(new Ajv2020({ strict: false, inlineRefs: false, code: { optimize: false } }));
ajv.addSchema(document, 'api');

/** `pointer` leads to a schema in the document. */
export function assertFits(pointer: string[], value) {
  const fits = ajv.getSchema(
    `api#/${pointer.map((step) => encodeURIComponent(step.replaceAll('/', '~1'))).join('/')}`,
  );
  assert.ok(fits(value), `${pointer.join(' ')}: ${JSON.stringify(fits.errors)} in ${JSON.stringify(value)}`);
}

function assertDescribed(method, pathname, status, body) {
  const path = Object.keys(document.paths)
    .filter((each) => new RegExp(`^${each.replace(/\{\w+\}/g, '[^/]+')}$`).test(pathname))
    .sort((a, b) => a.split('{').length - b.split('{').length)
    .find((each) => document.paths[each][method]);
  if (!path) return assertFits(['components', 'schemas', 'Error'], body);
  const described = document.paths[path][method].responses[status];
  assert.ok(described, `${method} ${path} has no status ${status} in the document: ${JSON.stringify(body)}`);
  const place = described.$ref?.split('/').slice(1) ?? ['paths', path, method, 'responses', String(status)];
  assertFits([...place, 'content', 'application/json', 'schema'], body);
}

const unlimited = { burst: Infinity, perSecond: 1 };

/** The API alone, over a ledger that the test fills. Every answer is checked against the OpenAPI document. */
export async function serveApi(limits = {}, service = undefined) {
  const filled = await FilledLedger.open();
  const settings = { ...filled.settings, panel: { host: '127.0.0.1', port: await freePort() } };
  const logged = [];
  const context = {
    ...{ settings, operator: filled.operator, service },
    log: pino({ level: 'error' }, { write: (line) => void logged.push(line) }),
    apiLimits: { read: unlimited, write: unlimited, streams: 100, ...limits },
  };
  let panel = await startPanel(context);
  const { origin, searchParams } = new URL(panel.link);
  const token = searchParams.get('token');

  /** A body that is no string, bytes or stream is sent as JSON. */
  async function send(method, path, { as = token, body, headers = {} } = {}) {
    const isRaw = typeof body === 'string' || body instanceof Uint8Array || body instanceof ReadableStream;
    const response = await fetch(`${origin}/api/v1${path}`, {
      ...{ method, duplex: 'half', body: isRaw ? body : JSON.stringify(body) },
      headers: { ...(as && { authorization: `Bearer ${as}` }), connection: 'close', ...headers },
    });
    const { status } = response;
    const text = await response.text();
    if (!response.headers.get('content-type').startsWith('application/json')) return { status, text };
    const json = JSON.parse(text);
    assertDescribed(method.toLowerCase(), new URL(response.url).pathname, status, json);
    return { status, text, json, headers: response.headers };
  }

  return {
    ...{ filled, origin, token, logged, send },
    get: (path, as = token) => send('GET', path, { as }),
    post: (path, body, options = {}) => send('POST', path, { body, ...options }),
    namedToken: async (name, rights = {}) => (await createToken(filled.operator, { name, ...rights })).token,
    async restart() {
      await panel.close();
      panel = await startPanel(context);
    },
    async close() {
      await panel.close();
      await filled.close();
      assert.deepEqual(logged, []);
    },
  };
}
