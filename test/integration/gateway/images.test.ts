import assert from 'node:assert/strict';
import { everyFormat, failing, gatewayRig } from './rig.ts';

const data = 'QUJD'.repeat(100_000);
const url = `data:image/png;base64,${data}`;
const said = (image) => [{ role: 'user', content: [{ type: 'text', text: 'Look' }, image] }];
const withImage = {
  anthropic: { messages: said({ type: 'image', source: { type: 'base64', media_type: 'image/png', data } }) },
  chat: { messages: said({ type: 'image_url', image_url: { url } }) },
  responses: { input: said({ type: 'input_image', image_url: url }) },
  google: { contents: [{ role: 'user', parts: [{ inlineData: { mimeType: 'image/png', data } }] }] },
};

describe('the gateway, with an image in a request', () => {
  const rig = gatewayRig();
  const sent = () =>
    rig.provider.received.map(({ body }) => {
      const text = JSON.stringify(body);
      return text.includes(data) ? 'image' : /a picture here, which you cannot see/.test(text) && 'words';
    });

  for (const format of everyFormat) {
    it(`gives words in its place to a model that refuses it, and asks only once (${format})`, async () => {
      const { ask, meter } = await rig.turn(format);
      assert.match(await ask(withImage[format]), /Done/);
      rig.provider.mishaps.push(failing(404, { message: 'No endpoints found that support image input' }));
      assert.match(await ask(withImage[format]), /Done/);
      assert.match(await ask(withImage[format]), /Done/);

      assert.deepEqual([sent(), meter.faults], [['image', 'image', 'words', 'words'], []]);
    });
  }

  it('passes on a refusal that has another cause, and goes on sending images', async () => {
    const { ask } = await rig.turn('chat');
    const refusal = failing(400, { message: 'The context is full' });
    rig.provider.mishaps.push(refusal, refusal);
    assert.match(await ask(withImage.chat), /context is full/);
    await ask(withImage.chat);

    assert.deepEqual(sent(), ['image', 'words', 'image']);
  });

  it('does not estimate its bytes as text', async () => {
    const { ask, meter, grant } = await rig.turn('chat');
    const answer = { choices: [{ message: { content: 'Done' }, finish_reason: 'stop' }] };
    rig.provider.mishaps.push((response) => response.end(JSON.stringify(answer)));
    await ask({ ...withImage.chat, stream: false });
    await grant.revoke();

    const [{ estimated, tokens }] = meter.records;
    assert.ok(estimated && tokens.input > 2000 && tokens.input < 2200, JSON.stringify(tokens));
  });
});
