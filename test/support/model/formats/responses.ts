import { randomUUID } from 'node:crypto';
import { type Answer, bearer, type Body, type Format, named, textOf } from './format.ts';

const usage = {
  input_tokens: 1400,
  input_tokens_details: { cached_tokens: 400 },
  output_tokens: 100,
  output_tokens_details: { reasoning_tokens: 30 },
  total_tokens: 1500,
};

export const responses: Format = {
  path: /^\/v1\/responses$/,
  tokens: { input: 1000, output: 100, cacheRead: 400, cacheWrite: 0 },
  key: bearer,

  // Codex offers an MCP server's tools as a namespace.
  tools: ({ tools = [] }) =>
    tools.flatMap((tool) => tool.tools?.map(({ name }) => ({ name, namespace: tool.name })) ?? [tool]),

  messages: ({ instructions, input }) => [
    { role: 'system', text: textOf(instructions) },
    ...input.map(({ role = 'assistant', content, output }) =>
      output === undefined ? { role, text: textOf(content) } : { role: 'tool', text: textOf(output) },
    ),
  ],

  stream(answer, body) {
    const response = whole(answer, body);
    const [item] = response.output;
    const at = { output_index: 0, item_id: item.id };
    const start = [
      { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
      { type: 'response.output_item.added', ...at, item: { ...item, content: [], arguments: '' } },
      'text' in answer
        ? { type: 'response.output_text.delta', ...at, content_index: 0, delta: answer.text }
        : { type: 'response.function_call_arguments.delta', ...at, delta: JSON.stringify(answer.input) },
    ];
    const end = [
      { type: 'response.output_item.done', ...at, item },
      { type: 'response.completed', response },
    ];
    return { start: start.map(named), end: end.map(named) };
  },
  whole,
};

function whole(answer: Answer, { model }: Body) {
  const item =
    'text' in answer
      ? {
          type: 'message',
          role: 'assistant',
          content: [{ type: 'output_text', text: answer.text, annotations: [] }],
        }
      : {
          type: 'function_call',
          call_id: randomUUID(),
          name: answer.tool.name,
          namespace: answer.tool.namespace,
          arguments: JSON.stringify(answer.input),
        };
  const output = [{ id: randomUUID(), status: 'completed', ...item }];
  return {
    id: randomUUID(),
    object: 'response',
    created_at: 1,
    status: 'completed',
    error: null,
    model,
    output,
    usage,
  };
}
