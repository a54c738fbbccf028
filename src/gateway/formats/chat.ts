import { countOf, fieldsOf, isObject, itemsOf, type JsonObject, textOf } from '../json.ts';
import type { BilledUsage } from '../prices.ts';
import { bearer, bytesWritten, type Format, splitInput } from './format.ts';

export const chat: Format = {
  path: /^\/chat\/completions$/,
  conversation: ['messages'],
  keyHeaders: bearer,
  tools: ({ tools }) => itemsOf(tools),
  isAgentsTool: ({ type }) => type === 'function' || type === 'custom',

  askForUsage({ stream, stream_options }) {
    const options = fieldsOf(stream_options);
    if (!stream || options.include_usage === true) return undefined;
    return { stream_options: { ...options, include_usage: true } };
  },

  read(event) {
    const choices = itemsOf(event.choices).map(fieldsOf);
    // Groq and Moonshot each have a place of their own for it.
    const usage = event.usage ?? fieldsOf(event.x_groq).usage ?? choices[0]?.usage;
    return {
      usage: isObject(usage) ? { ...usageOf(usage), serviceTier: textOf(event.service_tier) } : undefined,
      written: bytesWritten(choices.map(({ delta, message }) => delta ?? message)),
      isLast: choices.some(({ finish_reason }) => textOf(finish_reason)),
      error: event.error ?? choices[0]?.error,
    };
  },
};

function usageOf(usage: JsonObject): BilledUsage {
  const prompt = countOf(usage.prompt_tokens);
  const details = fieldsOf(usage.prompt_tokens_details);
  const cached = countOf(details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens);
  return {
    ...splitInput(prompt, cached, countOf(details.cache_write_tokens)),
    // Some providers count reasoning only in the total.
    output: Math.max(countOf(usage.completion_tokens), countOf(usage.total_tokens) - prompt),
  };
}
