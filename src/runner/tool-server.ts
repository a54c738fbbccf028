import { randomBytes } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { McpServerHttp } from '@agentclientprotocol/sdk';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { z } from 'zod';
import { listen } from '../platforms/listen.ts';
import { describeError } from './agent/failure.ts';
import type { ToolAnswer, ToolCall } from './control-api.ts';

const SERVER_NAME = 'steward';

export interface ToolServerOptions {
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
export async function serveTools(options: ToolServerOptions): Promise<ToolServer> {
  const authorization = `Bearer ${randomBytes(32).toString('base64url')}`;
  const underWay = new Set<Promise<ToolAnswer>>();
  let open = true;

  async function call(toolCall: ToolCall): Promise<ToolAnswer> {
    if (!open) return { refused: true, text: 'This turn is over.' };
    const answer = carryOut(options.call, toolCall);
    underWay.add(answer);
    return answer.finally(() => underWay.delete(answer));
  }

  const server = createServer((request, response) => {
    if (request.headers.authorization !== authorization) response.writeHead(401).end();
    else if (request.method !== 'POST') response.writeHead(405, { allow: 'POST' }).end();
    else respond({ ...options, call }, request, response).catch(() => response.destroy());
  });
  const listening = await listen(server, { host: '127.0.0.1', port: 0 });

  return {
    port: listening.port,
    address: {
      type: 'http',
      name: SERVER_NAME,
      url: `http://127.0.0.1:${listening.port}/mcp`,
      headers: [{ name: 'Authorization', value: authorization }],
    },
    async close() {
      open = false;
      await Promise.all([listening.close(), ...underWay]);
    },
  };
}

/** A failure of the host's reaches the model as a refusal. */
export function carryOut(call: ToolServerOptions['call'], toolCall: ToolCall): Promise<ToolAnswer> {
  return call(toolCall).catch((error: unknown) => ({
    refused: true,
    text: `Steward could not carry out ${toolCall.tool}: ${describeError(error)}`,
  }));
}

async function respond(
  options: ToolServerOptions,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const mcp = new McpServer({ name: SERVER_NAME, version: '1' });
  for (const [tool, { description, input: inputSchema }] of Object.entries(options.tools)) {
    mcp.registerTool(tool, { description, inputSchema }, async (input) => {
      const { refused, text } = await options.call({ tool, input });
      return { isError: refused, content: [{ type: 'text', text: options.redact(text) }] };
    });
  }
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  response.on('close', () => void mcp.close());
  await mcp.connect(transport);
  await transport.handleRequest(request, response);
}
