import { LLMock } from '@copilotkit/aimock';
import { responsesApi } from './responses.ts';
import { Player, textOf, type ModelRequest, type Script, type Step } from './script.ts';

export type { ModelRequest, Script, Step };

export interface ScriptedModel {
  /** The value for `agent.baseUrl`. */
  url: string;
  /** The `agent` section of the settings, for the real OpenCode on this model. */
  settings: { use: 'opencode'; model: string; baseUrl: string };
  /** What routers and workers have asked so far. */
  requests: ModelRequest[];
  /** Replaces the script. */
  play(script: Script): void;
  close(): Promise<void>;
}

/** A model that follows a script, on loopback, for real coding agents. */
export async function startScriptedModel(script: Script = {}): Promise<ScriptedModel> {
  const player = new Player();
  player.play(script);

  const mock = new LLMock({ host: '127.0.0.1', port: 0, logLevel: 'silent', journalMaxEntries: 1 });
  mock.mount('/v1/responses', responsesApi(player));
  mock.on({ predicate: () => true }, async (request) => {
    const tools = (request.tools ?? []).map((tool) => tool.function.name);
    const messages = request.messages.map(({ role, content }) => ({ role, text: textOf(content) }));
    return responseFor(await player.answer(tools, messages), tools);
  });
  const url = `${await mock.start()}/v1`;

  return {
    url,
    settings: { use: 'opencode', model: 'scripted/model', baseUrl: url },
    requests: player.requests,
    play: (next) => player.play(next),
    close: () => mock.stop(),
  };
}

function responseFor(step: Step, tools: string[]) {
  if ('fail' in step) return { status: step.fail, error: { message: step.message }, retryAfter: 0.01 };
  const usage = { prompt_tokens: 1000, completion_tokens: 100, input_tokens: 1000, output_tokens: 100 };
  if ('say' in step) return { content: step.say, usage };

  // Each agent spells the tools' names in its own way.
  const [spelling, input] =
    'shell' in step
      ? [/^bash$/i, { command: step.shell, description: 'Run a command' }]
      : [new RegExp(`steward_+${step.tool}$`), step.input];
  const name = tools.find((tool) => spelling.test(tool));
  if (!name)
    return { status: 400, error: { message: `The script calls ${spelling}, which is not on offer` } };
  return { toolCalls: [{ name, arguments: JSON.stringify(input) }], usage };
}
