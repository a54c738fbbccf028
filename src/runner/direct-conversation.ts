import {
  jsonSchema,
  type JSONSchema7,
  type ModelMessage,
  streamText,
  type ToolResultPart,
  type ToolSet,
  type TypedToolCall,
  type UserContent,
  zodSchema,
} from 'ai';
import pRetry from 'p-retry';
import { z } from 'zod';
import type { ModelGrant } from '../gateway/index.ts';
import type { ToolAnswer } from './control-api.ts';
import type { DirectModel } from './direct-model.ts';
import { withPictures } from './pictures.ts';
import { type EvalRequest, REMINDER, Undecided } from './router.ts';
import { directTools, type ToolSchema, toolsFor } from './tool-schemas.ts';
import { carryOut } from './tool-server.ts';

const MAX_STEPS = 12;
const MAX_CALLS_A_STEP = 10;
const LAST_CALL = '\n\nYou may look at nothing more. Call `decide` now.';

/** Only Anthropic needs telling how far a request may be cached. */
const cachedUpToHere = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** An error within a stream comes as the provider wrote it. */
const reported = z.object({ message: z.string() });

globalThis.AI_SDK_LOG_WARNINGS = false;

export interface DirectEval extends DirectModel {
  readonly grant: ModelGrant;
  readonly request: EvalRequest;
  readonly redact: (text: string) => string;
  readonly signal: AbortSignal;
}

/** Asks the model and answers its tools, until it has decided. */
export async function converse(direct: DirectEval): Promise<void> {
  const { grant, request, redact, signal } = direct;
  // The gateway repeats a failed request itself, unless it had passed on a part of the answer.
  const whenCut = { retries: 3, minTimeout: 250, signal, shouldRetry: () => grant.lastFault() !== undefined };
  const messages: ModelMessage[] = [{ role: 'user', content: await firstMessage(request) }];
  const schemas = new Map(Object.entries(toolsFor(request.prompt, directTools)));
  const offered = offer(schemas);
  let hasMissed = false;
  for (let step = 1; step <= MAX_STEPS; step++) {
    const { said, calls } = await pRetry(() => ask(direct, offered, messages), whenCut);
    let miss = calls.length === 0 ? 'It called no tool.' : undefined;
    const results: ToolResultPart[] = [];
    for (const [index, call] of calls.entries()) {
      signal.throwIfAborted();
      const { toolCallId, toolName } = call;
      const { refused, text } =
        index < MAX_CALLS_A_STEP || toolName === 'decide'
          ? await answer(request, schemas, call)
          : { refused: true, text: `Make at most ${MAX_CALLS_A_STEP} calls at once.` };
      if (request.decided()) return;
      if (toolName === 'decide' || !schemas.has(toolName)) miss = text;
      // Mistral takes no message of the user's straight after a tool's answer.
      const value = redact(text) + (step === MAX_STEPS - 1 ? LAST_CALL : '');
      const output = { type: refused ? 'error-text' : 'text', value } as const;
      results.push({ type: 'tool-result', toolCallId, toolName, output });
    }
    if (miss && hasMissed)
      throw new Undecided(`it answered twice without a valid call of \`decide\`. ${miss}`);
    hasMissed ||= miss !== undefined;
    messages.push(
      ...said,
      results.length > 0 ? { role: 'tool', content: results } : { role: 'user', content: REMINDER },
    );
  }
  throw new Undecided(`it used up its ${MAX_STEPS} requests.`);
}

async function firstMessage({ prompt, pictures }: EvalRequest): Promise<UserContent> {
  const shown = await pictures?.(true);
  const text = withPictures(prompt.question, shown);
  if (!shown?.images.length) return text;
  return [
    { type: 'text', text },
    ...shown.images.map(
      ({ mimeType, data }) => ({ type: 'image', image: data, mediaType: mimeType }) as const,
    ),
  ];
}

/** One request. What the model said goes back as it came, since providers demand its reasoning and signatures. */
async function ask(
  { model, providerOptions, strict, request, signal: abortSignal }: DirectEval,
  offered: readonly [string, ToolSet[string]][],
  messages: readonly ModelMessage[],
): Promise<{ said: ModelMessage[]; calls: TypedToolCall<ToolSet>[] }> {
  let failure: Error | undefined;
  function noteFailure(error: unknown): void {
    failure ??= new Error(reported.safeParse(error).data?.message ?? JSON.stringify(error), { cause: error });
  }
  const result = streamText<ToolSet>({
    model,
    providerOptions,
    system: { role: 'system', content: request.prompt.instructions, providerOptions: cachedUpToHere },
    // Most Evals take one request, and writing a case to the cache costs more than sending it.
    messages: messages.map((message, index) =>
      index > 0 && index === messages.length - 1 ? { ...message, providerOptions: cachedUpToHere } : message,
    ),
    tools: Object.fromEntries(offered.map(([name, tool]) => [name, { ...tool, strict }])),
    abortSignal,
    maxRetries: 0,
    experimental_download: (wanted) => Promise.resolve(wanted.map(() => null)),
    onError: ({ error }) => noteFailure(error),
  });
  await result.consumeStream({ onError: noteFailure });
  abortSignal.throwIfAborted();
  if (failure) throw failure;
  const { openaiCompatible = {} } = (await result.providerMetadata) ?? {};
  const said = (await result.response).messages
    .filter(({ role }) => role === 'assistant')
    .map((message) => ({ ...message, providerOptions: { openaiCompatible } }));
  return { said, calls: await result.toolCalls };
}

async function answer(
  request: EvalRequest,
  schemas: ReadonlyMap<string, ToolSchema>,
  { toolName, input }: TypedToolCall<ToolSet>,
): Promise<ToolAnswer> {
  const parsed = schemas.get(toolName)?.input.safeParse(input);
  if (!parsed) return { refused: true, text: `Your only tools are: ${[...schemas.keys()].join(', ')}.` };
  if (!parsed.success) return { refused: true, text: z.prettifyError(parsed.error) };
  return carryOut(request.callTool, { tool: toolName, input: parsed.data });
}

/** The SDK checks no input against these. `answer` does, so that it can count a miss. */
function offer(tools: ReadonlyMap<string, ToolSchema>): [string, ToolSet[string]][] {
  return [...tools].map(([name, { description, input }]) => {
    const inputSchema = jsonSchema(Promise.resolve(zodSchema(input).jsonSchema).then(unbounded));
    return [name, { description, inputSchema }];
  });
}

/** Without the bounds, which a model seldom nears and a refusal names. */
function unbounded(schema: JSONSchema7): JSONSchema7 {
  const { type, description, enum: values, required, items, properties } = schema;
  const inner = Object.entries(properties ?? {}).map(
    ([name, part]) => [name, typeof part === 'object' ? unbounded(part) : part] as const,
  );
  return {
    ...{ type, description, enum: values, required },
    items: typeof items === 'object' && !Array.isArray(items) ? unbounded(items) : items,
    properties: properties && Object.fromEntries(inner),
  };
}
