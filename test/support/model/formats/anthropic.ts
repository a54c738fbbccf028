import { randomUUID } from 'node:crypto';
import { type Answer, bearer, type Body, type Format, named, textOf } from './format.ts';

const usage = {
  input_tokens: 1000,
  cache_read_input_tokens: 400,
  cache_creation_input_tokens: 200,
  output_tokens: 100,
};

export const anthropic: Format = {
  path: /^\/v1\/messages$/,
  tokens: { input: 1000, output: 100, cacheRead: 400, cacheWrite: 200 },
  key: (headers) => headers['x-api-key'] ?? bearer(headers),
  tools: ({ tools = [] }) => tools,

  messages: ({ system, messages }) => [
    { role: 'system', text: textOf(system) },
    ...messages.flatMap(({ role, content }) => {
      const blocks = Array.isArray(content) ? content : [{ type: 'text', text: content }];
      const results = blocks.filter(({ type }) => type === 'tool_result');
      const texts = blocks.filter(({ type }) => type === 'text');
      return [
        ...results.map((result) => ({ role: 'tool', text: textOf(result.content) })),
        ...(texts.length > 0 ? [{ role, text: textOf(texts) }] : []),
      ];
    }),
  ],

  stream(answer, body) {
    const { content, stop_reason, ...message } = whole(answer, body);
    const [empty, delta] =
      'text' in answer
        ? [{ text: '' }, { type: 'text_delta', text: answer.text }]
        : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(answer.input) }];
    const start = [
      { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
      { type: 'content_block_start', index: 0, content_block: { ...content[0], ...empty } },
      { type: 'ping' },
      { type: 'content_block_delta', index: 0, delta },
    ];
    const end = [
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } },
      { type: 'message_stop' },
    ];
    return { start: start.map(named), end: end.map(named) };
  },
  whole,
};

function whole(answer: Answer, { model }: Body) {
  const [block, stop_reason] =
    'text' in answer
      ? [{ type: 'text', text: answer.text }, 'end_turn']
      : [
          { type: 'tool_use', id: `toolu_${randomUUID()}`, name: answer.tool.name, input: answer.input },
          'tool_use',
        ];
  return {
    type: 'message',
    id: `msg_${randomUUID()}`,
    role: 'assistant',
    model,
    content: [block],
    stop_reason,
    usage,
  };
}
