import { asCount, asFields, isObject, asItems, type JsonObject, asText } from '../json.ts';
import type { BilledUsage } from '../prices.ts';
import { bearer, bytesWritten, type Format, splitInput } from './format.ts';

const agentsTools = new Set<unknown>(['function', 'custom', 'local_shell', 'apply_patch']);

export const responses: Format = {
  path: /^\/responses$/,
  conversation: ['instructions', 'input'],
  keyHeaders: bearer,
  // An item of the conversation can bring tools too.
  tools: (request) => [request, ...asItems(request.input)].flatMap((item) => asItems(asFields(item).tools)),

  isAgentsTool({ type, tools, execution }) {
    if (type === 'namespace') return asItems(tools).every((tool) => agentsTools.has(asFields(tool).type));
    return type === 'tool_search' ? execution === 'client' : agentsTools.has(type);
  },

  read(event) {
    const type = asText(event.type);
    const { usage, service_tier, error } = asFields(event.response ?? event);
    return {
      usage: isObject(usage) ? { ...responsesUsage(usage), serviceTier: asText(service_tier) } : undefined,
      written: bytesWritten(event.delta ?? event.output),
      isLast: /^response\.(completed|incomplete|failed)$/.test(type ?? ''),
      error: error ?? (type === 'error' ? event : undefined),
    };
  },
};

function responsesUsage(usage: JsonObject): BilledUsage {
  const input = asCount(usage.input_tokens);
  const details = asFields(usage.input_tokens_details);
  return {
    ...splitInput(input, asCount(details.cached_tokens), asCount(details.cache_write_tokens)),
    output: Math.max(asCount(usage.output_tokens), asCount(usage.total_tokens) - input),
  };
}
