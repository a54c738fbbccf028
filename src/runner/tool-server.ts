import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { McpServerHttp } from '@agentclientprotocol/sdk';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { z } from 'zod';
import { describeError } from './agent/failure.ts';
import type { ToolAnswer, ToolCall } from './control-api.ts';

const SERVER_NAME = 'steward';

export interface Toolbox {
  readonly tools: Readonly<Record<string, { readonly description: string; readonly input: z.ZodObject }>>;
  /** Gets only input that fits the tool's schema. */
  readonly call: (call: ToolCall) => Promise<ToolAnswer>;
  readonly redact: (text: string) => string;
}

export interface ToolServer {
  readonly port: number;
  /** What the agent is told when its session opens, the token included. */
  readonly address: McpServerHttp & { readonly type: 'http' };
  /** Ends the token, and returns when the calls under way have ended. */
  close(): Promise<void>;
}

/** Serves tools over MCP for one turn or Eval. Its port and its token live no longer than that. */
export async function serveTools(toolbox: Toolbox): Promise<ToolServer> {
  const authorization = `Bearer ${randomBytes(32).toString('base64url')}`;
  const underWay = new Set<Promise<ToolAnswer>>();
  let open = true;

  async function call(toolCall: ToolCall): Promise<ToolAnswer> {
    if (!open) return { refused: true, text: 'This turn is over.' };
    const answer = toolbox.call(toolCall).catch((error: unknown) => ({
      refused: true,
      text: `Steward could not carry out ${toolCall.tool}: ${describeError(error)}`,
    }));
    underWay.add(answer);
    return answer.finally(() => underWay.delete(answer));
  }

  const server = createServer((request, response) => {
    if (request.headers.authorization !== authorization) response.writeHead(401).end();
    else if (request.method !== 'POST') response.writeHead(405, { allow: 'POST' }).end();
    else respond({ ...toolbox, call }, request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const bound = server.address();
  if (typeof bound !== 'object' || !bound) throw new Error('The tool server was given no port.');

  return {
    port: bound.port,
    address: {
      type: 'http',
      name: SERVER_NAME,
      url: `http://127.0.0.1:${bound.port}/mcp`,
      headers: [{ name: 'Authorization', value: authorization }],
    },
    async close() {
      open = false;
      server.close();
      server.closeAllConnections();
      await Promise.all(underWay);
    },
  };
}

async function respond(toolbox: Toolbox, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const mcp = new McpServer({ name: SERVER_NAME, version: '1' });
  for (const [tool, { description, input: inputSchema }] of Object.entries(toolbox.tools)) {
    mcp.registerTool(tool, { description, inputSchema }, async (input) => {
      const { refused, text } = await toolbox.call({ tool, input });
      return { isError: refused, content: [{ type: 'text', text: toolbox.redact(text) }] };
    });
  }
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  response.on('close', () => void mcp.close());
  await mcp.connect(transport);
  await transport.handleRequest(request, response);
}
