import type { Format } from './formats/format.ts';
import { asFields, fieldsWithin, asItems, type JsonObject } from './json.ts';
import { RefusedCall } from './refusal.ts';

/** Fields by which some provider does work that the answer's usage does not show. */
const unmetered = new Set(
  [
    // The answer comes later, to another request.
    ['background', 'deferred'],
    // Another model may answer.
    [
      'models',
      'route',
      'fallbacks',
      'context_window_fallbacks',
      'content_policy_fallbacks',
      'api_base',
      'base_url',
    ],
    // What is stored with the provider may bring tools and models of its own.
    ['prompt', 'preset', 'cachedContent', 'container'],
    // The provider searches, or calls other servers.
    ['plugins', 'web_search_options', 'search_parameters', 'enable_search', 'compound_custom', 'mcp_servers'],
  ]
    .flat()
    .map(folded),
);

/** What a model gave a tool, or a tool's own answer or schema. The provider fetches nothing that is named there. */
const toolData = new Set(['input', 'args', 'response', 'tools', 'annotations', 'citations']);

/** Throws a Refusal if the request would buy unmetered work, or have the provider reach the web. */
export function vetRequest(request: JsonObject, format: Format): void {
  const checked = ['model', 'tools', 'stream', 'stream_options', ...format.conversation];
  for (const [name, value] of Object.entries(request)) {
    // Servers that are written in Go would read "Model" in place of the "model" that was checked.
    const isLookAlike = !checked.includes(name) && checked.some((field) => folded(field) === folded(name));
    if (isLookAlike || /[^ -~]/.test(name)) throw new RefusedCall('malformed');
    if (unmetered.has(folded(name)) && value !== false && asItems(value).length > 0)
      throw new RefusedCall('unmetered');
  }
  // These cost several times the usual rate, and the table of prices does not have them.
  if (request.speed === 'fast' || request.service_tier === 'ultrafast') throw new RefusedCall('unmetered');
  if (!format.tools(request).every((tool) => format.isAgentsTool(asFields(tool))))
    throw new RefusedCall('hostedTool');

  const conversation = format.conversation.map((name) => request[name]);
  for (const [name, value] of fieldsWithin(conversation, toolData)) {
    if (typeof value === 'string' && isRemote(name, value)) throw new RefusedCall('remoteContent');
  }
}

function isRemote(name: string, value: string): boolean {
  if (/ur[li]$/i.test(name)) return !value.startsWith('data:');
  // This one may also hold bare base64, which has no colon.
  return name === 'file_data' && !value.startsWith('data:') && value.includes(':');
}

/** Some servers ignore letter case in a field's name, and Google takes both camel case and snake case. */
function folded(name: string): string {
  return name.toUpperCase().replaceAll('_', '');
}
