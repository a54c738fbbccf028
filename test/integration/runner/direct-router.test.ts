import assert from 'node:assert/strict';
import { asImage, png } from '../../support/pictures.ts';
import { modelEndpoint, openGateway } from '../../../src/gateway/index.ts';
import { routerPrompt } from '../../../src/prompts/index.ts';
import { choicePrompt } from '../../../src/prompts/repository-choice.ts';
import { createDirectRouter } from '../../../src/runner/direct-router.ts';
import { startScriptedModel } from '../../support/model/index.ts';
import { newTicket } from '../../unit/domain/samples.ts';
import { conversation, routerFacts } from '../../unit/prompts/samples.ts';

const KEY = 'sk-of-the-provider';
const ignore = { decision: 'ignore', reason: 'Only thanks' };
const decide = { tool: 'decide', input: ignore };
const view = { tool: 'view', input: { path: 'AGENTS.md' } };
const backlog = Array.from({ length: 30 }, (_, index) => newTicket({ id: `T-${171 + index}` }));
const facts = routerFacts({
  conversation: conversation('@steward-bot fix it'),
  open: { newest: backlog, count: 200 },
});
const prompt = routerPrompt({}, facts, 'direct');

/** Answers one request with these events. */
const streaming =
  (...events) =>
  (response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));

const chatCall = (name, args, more = {}) => ({ id: name, function: { name, arguments: args }, ...more });
const chatAnswer = (calls, more = {}) =>
  streaming({
    choices: [
      {
        delta: { ...more, tool_calls: calls.map((call, index) => ({ index, ...call })) },
        finish_reason: 'tool_calls',
      },
    ],
  });

describe('the direct router', () => {
  let model, gateway, calls, recorded, faults;
  beforeEach(async () => {
    model = await startScriptedModel({}, { key: KEY });
    gateway = await openGateway({ warn: assert.fail, env: {}, timings: { retries: [1, 1] } });
    [calls, recorded, faults] = [[], new Map(), []];
  });
  afterEach(() => Promise.all([gateway.close(), model.close()]));

  const bodies = () => model.received.map(({ body }) => JSON.parse(body));

  async function judge(steps, name = 'local/any', stop = new AbortController(), asked = prompt, pictures?) {
    model.play({ router: steps });
    const endpoint = modelEndpoint({
      use: 'opencode',
      model: name,
      baseUrl: model.url,
      env: { API_KEY: KEY },
    });
    const redact = (text) => text.replaceAll('hunter22', '[redacted]');
    const router = await createDirectRouter({ gateway, endpoint, redact });
    const request = {
      prompt: asked,
      pictures,
      code: { repository: 'github-1', fetch: () => assert.fail('It needs no checkout') },
      async callTool(call) {
        calls.push(call);
        if (call.tool === 'read') throw new Error('#9 does not exist');
        return { refused: false, text: 'See http://127.0.0.1:9/a.png, hunter22' };
      },
      decided: () => calls.some(({ tool }) => tool === 'decide'),
      meter: {
        admit: async () => undefined,
        record: async (request) => void recorded.set(request.id, request),
        fault: (fault) => (faults.push(fault), stop.abort()),
      },
    };
    return router.judge(request, stop.signal);
  }

  for (const name of ['anthropic/claude-next', 'openai/gpt-5', 'google/gemini-3-pro', 'local/any']) {
    it(`shows the request's pictures to ${name}`, async () => {
      const image = asImage(png());
      await judge([decide], name, undefined, prompt, async () => ({ text: 'One picture.', images: [image] }));

      assert.ok(
        model.requests[0].prompt.includes('One picture.') && model.received[0].body.includes(image.data),
      );
    });

    it(`reads, decides and asks no more, metered and in a small request, with ${name}`, async () => {
      const printed = [];
      const { warn, info, error } = console;
      console.warn = console.info = console.error = (line) => printed.push(line);
      await judge([view, decide, view], name).finally(() => Object.assign(console, { warn, info, error }));

      assert.deepEqual([calls, printed], [[view, decide], []]);
      assert.deepEqual(
        model.requests.map(({ prompt, results }) => [prompt, results]),
        [
          [prompt.question, []],
          [prompt.question, ['See http://127.0.0.1:9/a.png, [redacted]']],
        ],
      );
      assert.deepEqual(
        [...recorded.values()].map(({ tokens }) => tokens),
        model.bills.map(({ tokens }) => tokens),
      );
      const [first] = model.requests;
      assert.equal(first.text.trim(), `${prompt.instructions}\n${prompt.question}`);
      assert.ok(first.bytes < 8000, `The request has ${first.bytes} bytes`);
      const { tool_choice: choice = 'auto', toolConfig } = bodies()[0];
      assert.equal(choice.type ?? choice, 'auto');
      assert.equal(toolConfig?.functionCallingConfig.mode ?? 'AUTO', 'AUTO');
    });
  }

  it("is offered `repository` only for a chat's message among several, and no other tool until that is known", async () => {
    const { trigger: message, conversation } = facts;
    const choice = {
      handle: 'steward',
      message,
      standing: 'allowed',
      conversation,
      repositories: ['acme/docs'],
    };
    const choosing = {
      tool: 'decide',
      input: { decision: 'accept', reason: 'Plain', repository: 'acme/docs' },
    };
    await judge([choosing], undefined, undefined, choicePrompt({}, choice));
    assert.deepEqual(calls.splice(0), [choosing]);
    await judge([decide]);

    const offers = bodies().map(({ tools }) => [
      tools.length > 1,
      'repository' in tools[0].function.parameters.properties,
    ]);
    assert.deepEqual(
      [offers[0], offers.at(-1)],
      [
        [false, true],
        [true, false],
      ],
    );
  });

  it('is offered the fields of an assessment only for unasked work', async () => {
    await judge([decide]);
    await judge(
      [decide],
      undefined,
      undefined,
      routerPrompt({}, { ...facts, strength: 'inferred' }, 'direct'),
    );
    assert.deepEqual(
      bodies().map(({ tools }) => 'assessment' in tools[0].function.parameters.properties),
      [false, true],
    );
  });

  it('asks once more after an invalid answer or none, and no further', async () => {
    await judge([{ tool: 'decide', input: { decision: 'maybe' } }, decide]);
    assert.match(model.requests[1].results[0], /expected one of "accept"/);

    calls.length = 0;
    await judge([{ say: 'I would ignore it.' }, decide]);
    assert.match(model.requests[3].prompt, /not decided yet/);

    calls.length = 0;
    model.mishaps.push(
      chatAnswer([chatCall('decide', '{"decision": "ign')]),
      chatAnswer([chatCall('bash', '{}')]),
    );
    await assert.rejects(
      judge([decide]),
      /answered twice without a valid call.*only tools are: decide, read/,
    );
    assert.deepEqual([model.received.length, calls], [6, []]);
  });

  it("has a bound on its steps, and tells the model of the last, and of a tool's failure", async () => {
    const steps = Array(20).fill({ tool: 'read', input: { thread: '#9' } });
    await assert.rejects(judge(steps), /used up its 12 requests/);
    assert.equal(model.received.length, 12);
    assert.match(model.requests.at(-1).results.at(-1), /#9 does not exist\s+.*Call `decide` now/);
  });

  it('carries out nothing that comes after the decision', async () => {
    const both = [chatCall('decide', JSON.stringify(ignore)), chatCall('list', '{}')];
    model.mishaps.push(chatAnswer(both));
    await judge([]);
    assert.deepEqual([calls, model.received.length], [[decide], 1]);
  });

  it("marks Anthropic's cache, and hands its thinking back", async () => {
    const block = (index, content_block, ...deltas) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
    model.mishaps.push(
      streaming(
        { type: 'message_start', message: { id: 'm', usage: { input_tokens: 1 } } },
        ...block(
          0,
          { type: 'thinking', thinking: '' },
          { type: 'thinking_delta', thinking: 'Hm' },
          { type: 'signature_delta', signature: 'signed' },
        ),
        ...block(1, { type: 'tool_use', id: 't', name: 'list', input: {} }),
        { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 1 } },
        { type: 'message_stop' },
      ),
    );
    await judge([decide], 'anthropic/claude-next');
    const [first, { messages }] = bodies();
    const marker = { type: 'ephemeral' };
    assert.deepEqual(first.system, [{ type: 'text', text: prompt.instructions, cache_control: marker }]);
    assert.deepEqual(messages[1].content[0], { type: 'thinking', thinking: 'Hm', signature: 'signed' });
    assert.deepEqual(messages[2].content[0].cache_control, marker);
  });

  it("hands back Google's signatures, and each chat provider's reasoning in its own form", async () => {
    async function handedBack(name, answer) {
      calls.length = 0;
      model.mishaps.push(answer);
      await judge([decide], name);
      const { contents, messages } = bodies().at(-1);
      return contents?.[1] ?? messages[2];
    }
    const parts = [{ functionCall: { name: 'list', args: {} }, thoughtSignature: 'signed' }];
    const google = streaming({ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] });
    assert.equal((await handedBack('google/gemini-3-pro', google)).parts[0].thoughtSignature, 'signed');

    const extra_content = { google: { thought_signature: 'signed' } };
    const reasoning_details = [{ type: 'reasoning.encrypted', data: 'signed' }];
    const list = [chatCall('list', '{}', { extra_content })];
    const usual = await handedBack(
      'local/any',
      chatAnswer(list, { reasoning_content: 'Hm', reasoning_details }),
    );
    assert.deepEqual(
      [usual.reasoning_content, usual.reasoning_details, usual.tool_calls[0].extra_content],
      ['Hm', reasoning_details, extra_content],
    );
    const groq = await handedBack('groq/any', chatAnswer(list, { reasoning: 'Hm' }));
    assert.deepEqual([groq.reasoning, groq.reasoning_content], ['Hm', undefined]);
  });

  it('asks again when an answer is cut, and leaves an outage to the meter', async () => {
    const overloaded = streaming(
      { choices: [{ delta: { content: 'I' } }] },
      { error: { code: 503, message: 'Busy' } },
    );
    model.mishaps.push(overloaded);
    await judge([decide]);
    assert.deepEqual([calls, faults], [[decide], []]);

    calls.length = 0;
    await assert.rejects(judge([{ fail: 503, message: 'Down for now' }]));
    assert.deepEqual([faults[0].kind, faults[0].status], ['passing', 503]);
  });

  it("fails in the provider's words on a request that it refuses, and stops when it is told to", async () => {
    await assert.rejects(judge([{ fail: 400, message: 'No tools here' }]), /did not decide: No tools here/);
    assert.deepEqual([model.received.length, faults], [1, []]);

    const stop = new AbortController();
    const endless = { say: 'Well', halfway: () => new Promise(() => stop.abort()) };
    await assert.rejects(judge([endless], 'local/any', stop), /stopped first/);
  });
});
