import { createOpenAICompatible, type MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { LanguageModel } from 'ai';
import { z } from 'zod';

/** These send `reasoning`, and refuse it back under the usual name. */
const keepsOwnField = ['cerebras', 'groq'];

const request = z.looseObject({ messages: z.array(z.looseObject({})) });
const detail = z.object({ type: z.string() }).catchall(z.json());
const chunk = z.object({
  choices: z.array(z.object({ delta: z.object({ reasoning_details: z.array(detail) }) })),
});

/** A model behind Chat Completions. Each provider wants its model's reasoning back in a way of its own. */
export function chatModel(
  provider: string,
  model: string,
  access: { readonly baseURL: string; readonly apiKey: string },
): Exclude<LanguageModel, string> {
  return createOpenAICompatible({
    ...access,
    // The package files a thought signature under this name, and looks for it only under `google`.
    name: 'google',
    metadataExtractor: encryptedReasoning,
    ...(keepsOwnField.includes(provider) && { transformRequestBody: withOwnField }),
  })(model);
}

function withOwnField(body: object): object {
  const { messages, ...rest } = request.parse(body);
  return {
    ...rest,
    messages: messages.map(({ reasoning_content: reasoning, ...message }) => ({ ...message, reasoning })),
  };
}

/** OpenRouter's form of a thought signature. Whatever a message has under `openaiCompatible` is sent with it. */
const encryptedReasoning: MetadataExtractor = {
  extractMetadata: () => Promise.resolve(undefined),
  createStreamExtractor() {
    const details: z.infer<typeof detail>[] = [];
    return {
      processChunk(parsed) {
        const found = chunk.safeParse(parsed).data?.choices[0]?.delta.reasoning_details ?? [];
        details.push(...found.filter(({ type }) => type === 'reasoning.encrypted'));
      },
      buildMetadata: () =>
        details.length > 0 ? { openaiCompatible: { reasoning_details: details } } : undefined,
    };
  },
};
