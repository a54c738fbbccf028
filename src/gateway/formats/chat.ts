import { asCount, asFields, isObject, asItems, type JsonObject, asText } from '../json.ts';
import type { BilledUsage } from '../prices.ts';
import { bearer, bytesWritten, type Format, splitInput } from './format.ts';

export const chat: Format = {
  path: /^\/chat\/completions$/,
  conversation: ['messages'],
  keyHeaders: bearer,
  tools: ({ tools }) => asItems(tools),
  isAgentsTool: ({ type }) => type === 'function' || type === 'custom',

  askForUsage({ stream, stream_options }) {
    const options = asFields(stream_options);
    if (!stream || options.include_usage === true) return undefined;
    return { stream_options: { ...options, include_usage: true } };
  },

  read(event) {
    const choices = asItems(event.choices).map(asFields);
    // Groq and Moonshot each have a place of their own for it.
    const usage = event.usage ?? asFields(event.x_groq).usage ?? choices[0]?.usage;
    return {
      usage: isObject(usage) ? { ...chatUsage(usage), serviceTier: asText(event.service_tier) } : undefined,
      written: bytesWritten(choices.map(({ delta, message }) => delta ?? message)),
      isLast: choices.some(({ finish_reason }) => asText(finish_reason)),
      error: event.error ?? choices[0]?.error,
    };
  },
};

function chatUsage(usage: JsonObject): BilledUsage {
  const prompt = asCount(usage.prompt_tokens);
  const details = asFields(usage.prompt_tokens_details);
  const cached = asCount(details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens);
  return {
    ...splitInput(prompt, cached, asCount(details.cache_write_tokens)),
    // Some providers count reasoning only in the total.
    output: Math.max(asCount(usage.completion_tokens), asCount(usage.total_tokens) - prompt),
  };
}
