import { type Answer, data, type Format, textOf } from './format.ts';

const input = { promptTokenCount: 1400, cachedContentTokenCount: 400 };
const usageMetadata = { ...input, candidatesTokenCount: 70, thoughtsTokenCount: 30, totalTokenCount: 1500 };

export const google: Format = {
  path: /^\/v1\/models\/[^/]+:(generateContent|streamGenerateContent)$/,
  tokens: { input: 1000, output: 100, cacheRead: 400, cacheWrite: 0 },
  key: (headers) => headers['x-goog-api-key'],
  tools: ({ tools = [] }) => tools.flatMap((tool) => tool.functionDeclarations),

  messages: ({ systemInstruction, contents }) => [
    { role: 'system', text: textOf(systemInstruction?.parts) },
    ...contents.flatMap(({ role, parts }) => {
      const results = parts.flatMap(({ functionResponse }) => functionResponse?.response.content ?? []);
      if (results.length === 0) return [{ role, text: textOf(parts) }];
      return results.map((text) => ({
        role: 'tool',
        text: typeof text === 'string' ? text : JSON.stringify(text),
      }));
    }),
  ],

  // Every chunk has a count, and only the last one is whole.
  stream: (answer) => ({
    start: [data({ candidates: [candidate(part(answer))], usageMetadata: { promptTokenCount: 1400 } })],
    end: [data({ candidates: [candidate({ text: '' }, 'STOP')], usageMetadata })],
  }),

  whole: (answer) => ({ candidates: [candidate(part(answer), 'STOP')], usageMetadata }),
};

const candidate = (part: object, finishReason?: string) => ({
  content: { role: 'model', parts: [part] },
  finishReason,
});

const part = (answer: Answer) =>
  'text' in answer ? answer : { functionCall: { name: answer.tool.name, args: answer.input } };
