import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { textOf, type Player, type Step } from './script.ts';

interface Body {
  tools?: { name: string; tools?: { name: string }[] }[];
  input: { role?: string; content?: string; output?: string }[];
}

/** OpenAI's Responses API, for Codex. It calls MCP tools by namespace, which aimock cannot express. */
export function responsesApi(player: Player) {
  return {
    async handleRequest(request: IncomingMessage, response: ServerResponse) {
      const { tools = [], input } = (await json(request)) as Body;
      const step = await player.answer(
        tools.flatMap((group) => group.tools?.map(({ name }) => `${group.name}.${name}`) ?? []),
        input.map(({ role = 'assistant', content, output }) =>
          output === undefined ? { role, text: textOf(content) } : { role: 'tool', text: textOf(output) },
        ),
      );
      if ('fail' in step) {
        response.writeHead(step.fail).end(JSON.stringify({ error: { message: step.message } }));
        return true;
      }

      const id = randomUUID();
      const item = { id, ...itemFor(step) };
      const usage = { input_tokens: 1000, output_tokens: 100, total_tokens: 1100 };
      const events = [
        { type: 'response.created', response: { id } },
        { type: 'response.output_item.added', item: { ...item, content: [] } },
        ...('say' in step ? [{ type: 'response.output_text.delta', item_id: id, delta: step.say }] : []),
        { type: 'response.output_item.done', item },
        { type: 'response.completed', response: { id, usage } },
      ];
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(
        events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''),
      );
      return true;
    },
  };
}

function itemFor(step: Exclude<Step, { fail: number }>) {
  if ('say' in step)
    return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: step.say }] };
  const call = { type: 'function_call', call_id: randomUUID() };
  return 'shell' in step
    ? { ...call, name: 'exec_command', arguments: JSON.stringify({ cmd: step.shell, yield_time_ms: 30_000 }) }
    : { ...call, namespace: 'mcp__steward', name: step.tool, arguments: JSON.stringify(step.input) };
}
