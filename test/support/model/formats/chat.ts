import { randomUUID } from 'node:crypto';
import { type Answer, bearer, data, type Format, textOf } from './format.ts';

const usageOf = ({ outputTokens = 100 }: Answer) => ({
  prompt_tokens: 1400,
  prompt_tokens_details: { cached_tokens: 400 },
  completion_tokens: outputTokens,
  total_tokens: 1400 + outputTokens,
});

export const chat: Format = {
  path: /^\/v1\/chat\/completions$/,
  tokens: { input: 1000, output: 100, cacheRead: 400, cacheWrite: 0 },
  key: bearer,
  tools: ({ tools = [] }) => tools.map((tool) => tool.function),
  messages: ({ messages }) => messages.map(({ role, content }) => ({ role, text: textOf(content) })),

  stream(answer, { model, stream_options }) {
    const { message, finish_reason } = choice(answer);
    const head = { id: randomUUID(), object: 'chat.completion.chunk', created: 1, model, usage: null };
    return {
      start: [data({ ...head, choices: [{ index: 0, delta: message, finish_reason: null }] })],
      end: [
        data({ ...head, choices: [{ index: 0, delta: {}, finish_reason }] }),
        ...(stream_options?.include_usage ? [data({ ...head, choices: [], usage: usageOf(answer) })] : []),
        'data: [DONE]\n\n',
      ],
    };
  },

  whole: (answer, { model }) => ({
    id: randomUUID(),
    created: 1,
    model,
    choices: [choice(answer)],
    usage: usageOf(answer),
  }),
};

function choice(answer: Answer) {
  if ('text' in answer)
    return { index: 0, message: { role: 'assistant', content: answer.text }, finish_reason: 'stop' };
  const call = { name: answer.tool.name, arguments: JSON.stringify(answer.input) };
  const tool_calls = [{ index: 0, id: `call_${randomUUID()}`, type: 'function', function: call }];
  return { index: 0, message: { role: 'assistant', content: null, tool_calls }, finish_reason: 'tool_calls' };
}
