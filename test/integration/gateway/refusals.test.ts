import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import type { WireFormat } from '../../../src/gateway/providers.ts';
import { assertRefused, everyFormat, gatewayRig } from './rig.ts';

const address = 'https://elsewhere.invalid/a.png';
const saying = (part: object) => [{ role: 'user', content: [part] }];

const forbidden: [WireFormat, object, RegExp][] = [
  ['responses', { background: true }, /Background/],
  ['responses', { prompt: { id: 'stored' } }, /stored prompts/],
  ['responses', { tools: [{ type: 'web_search' }] }, /web search/],
  ['responses', { tools: [{ type: 'namespace', tools: [{ type: 'mcp' }] }] }, /web search/],
  [
    'responses',
    { input: [{ type: 'additional_tools', tools: [{ type: 'code_interpreter' }] }] },
    /web search/,
  ],
  ['responses', { input: saying({ type: 'input_file', file_url: address }) }, /fetch an address/],
  ['chat', { models: ['dearer'] }, /other models/],
  ['chat', { Model: 'dearer' }, /names a model/],
  ['chat', { toolſ: [] }, /names a model/],
  ['chat', { plugins: [{ id: 'web' }] }, /billed apart/],
  ['chat', { web_search_options: {} }, /billed apart/],
  ['chat', { tools: [{ type: 'browser_search' }] }, /web search/],
  ['chat', { messages: saying({ type: 'image_url', image_url: { url: address } }) }, /fetch an address/],
  ['anthropic', { tools: [{ type: 'web_fetch_20250910', name: 'web_fetch' }] }, /web search/],
  ['anthropic', { mcp_servers: [{ url: address }] }, /billed apart/],
  ['anthropic', { speed: 'fast' }, /billed apart/],
  [
    'anthropic',
    { messages: saying({ type: 'image', source: { type: 'url', url: address } }) },
    /fetch an address/,
  ],
  ['google', { tools: { googleSearch: {} } }, /web search/],
  ['google', { cached_content: 'cachedContents/a' }, /stored prompts/],
  ['google', { contents: [{ parts: [{ fileData: { fileUri: address } }] }] }, /fetch an address/],
];

describe('the gateway, refusing', () => {
  const rig = gatewayRig();

  for (const format of everyFormat) {
    it(`takes no other model, path or token in ${format}`, async () => {
      const { post, grant } = await rig.turn(format);
      const otherModel =
        format === 'google' ? [{}, { path: '/models/dearer:generateContent' }] : [{ model: 'dearer' }];

      await assertRefused(post(...otherModel), /only the model/);
      const otherFormat = format === 'chat' ? '/responses' : '/chat/completions';
      for (const path of ['/files', '/messages/batches', '/responses/../../admin', otherFormat]) {
        await assertRefused(post({}, { path }), /this path/);
      }
      await assertRefused(post({}, { method: 'DELETE' }), /this path/);
      await assertRefused(post({}, { headers: {} }), /not valid/);
      await grant.revoke();
      await assertRefused(post(), /not valid/);
      assert.deepEqual(rig.provider.received, []);
    });
  }

  it('lets nobody buy unmetered work, or reach the web through the provider', async () => {
    for (const [format, fields, reason] of forbidden)
      await assertRefused((await rig.turn(format)).post(fields), reason);

    assert.deepEqual(rig.provider.received, []);
  });

  it("lets an address through in text and in a tool's input, and an image that is sent itself", async () => {
    const { ask } = await rig.turn('anthropic');
    const messages = [
      { role: 'assistant', content: [{ type: 'tool_use', input: { url: address } }] },
      ...saying({ type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } }),
      ...saying({ type: 'text', text: address }),
    ];

    assert.match(await ask({ messages, background: false, mcp_servers: [] }), /Done/);
  });

  it('refuses a body that is malformed or too long, and goes on', async () => {
    const { post, ask } = await rig.turn('chat');
    for (const body of ['', '{"model":', '[]', 'null', '{}', '['.repeat(1e5)]) {
      await assertRefused(post({}, { body }), /JSON object/);
    }
    const long = Buffer.alloc(33 * 2 ** 20, ' ');
    await assertRefused(post({}, { body: long }), /thirty-two/);
    await assertRefused(post({}, { body: Readable.from([long]), duplex: 'half' }), /thirty-two/);

    assert.match(await ask(), /Done/);
  });
});
