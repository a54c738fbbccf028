import { asCount, asFields, isObject, asItems, type JsonObject, asText } from '../json.ts';
import type { BilledUsage } from '../prices.ts';
import { bearer, bytesWritten, type Format } from './format.ts';

export const anthropic: Format = {
  path: /^\/messages(\/count_tokens)?$/,
  freePath: '/messages/count_tokens',
  conversation: ['system', 'messages'],
  keyHeaders: (key, { keyVariable }) =>
    keyVariable === 'ANTHROPIC_AUTH_TOKEN' ? bearer(key) : { 'x-api-key': key },
  tools: ({ tools }) => asItems(tools),
  isAgentsTool: ({ type }) => /^(custom|(bash|text_editor|memory)_\d+)$/.test(asText(type) ?? 'custom'),

  read(event) {
    const usage = event.usage ?? asFields(event.message).usage;
    return {
      usage: isObject(usage) ? anthropicUsage(usage) : undefined,
      written: bytesWritten(event.delta ?? event.content),
      isLast: event.type === 'message_delta' || event.type === 'message',
      error: event.error,
    };
  },
};

function anthropicUsage(usage: JsonObject): BilledUsage {
  // A request that the provider compacted is billed for each pass, and the totals leave the earlier ones out.
  const passes = asItems(usage.iterations).map(asFields);
  const count = (name: string): number =>
    Math.max(
      asCount(usage[name]),
      passes.reduce((sum, pass) => sum + asCount(pass[name]), 0),
    );
  return {
    input: count('input_tokens'),
    output: count('output_tokens'),
    cacheRead: count('cache_read_input_tokens'),
    cacheWrite: count('cache_creation_input_tokens'),
    cacheWriteHour: asCount(asFields(usage.cache_creation).ephemeral_1h_input_tokens),
  };
}
