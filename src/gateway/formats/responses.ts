import { countOf, fieldsOf, isObject, itemsOf, type JsonObject, textOf } from '../json.ts';
import type { BilledUsage } from '../prices.ts';
import { bearer, bytesWritten, type Format, splitInput } from './format.ts';

const agentsTools = new Set<unknown>(['function', 'custom', 'local_shell', 'apply_patch']);

export const responses: Format = {
  path: /^\/responses$/,
  conversation: ['instructions', 'input'],
  keyHeaders: bearer,
  // An item of the conversation can bring tools too.
  tools: (request) => [request, ...itemsOf(request.input)].flatMap((item) => itemsOf(fieldsOf(item).tools)),

  isAgentsTool({ type, tools, execution }) {
    if (type === 'namespace') return itemsOf(tools).every((tool) => agentsTools.has(fieldsOf(tool).type));
    return type === 'tool_search' ? execution === 'client' : agentsTools.has(type);
  },

  read(event) {
    const type = textOf(event.type);
    const { usage, service_tier, error } = fieldsOf(event.response ?? event);
    return {
      usage: isObject(usage) ? { ...usageOf(usage), serviceTier: textOf(service_tier) } : undefined,
      written: bytesWritten(event.delta ?? event.output),
      isLast: /^response\.(completed|incomplete|failed)$/.test(type ?? ''),
      error: error ?? (type === 'error' ? event : undefined),
    };
  },
};

function usageOf(usage: JsonObject): BilledUsage {
  const input = countOf(usage.input_tokens);
  const details = fieldsOf(usage.input_tokens_details);
  return {
    ...splitInput(input, countOf(details.cached_tokens), countOf(details.cache_write_tokens)),
    output: Math.max(countOf(usage.output_tokens), countOf(usage.total_tokens) - input),
  };
}
