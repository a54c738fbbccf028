/** One answer of the model's. */
export type Step = Move & {
  /** In the chat format, what the answer states and is billed as. */
  outputTokens?: number;
};

type Move =
  | { shell: string }
  /** One of Steward's tools, by its own name. */
  | { tool: string; input: object }
  /** One of the agent's own tools. */
  | { call: RegExp; input: object }
  /** Gives a sub-agent this prompt, which it answers at once. */
  | { subagent: string }
  /** Ends the turn. A stream stops in the middle until `halfway` has settled. */
  | { say: string; halfway?: () => unknown }
  /** An HTTP error. In a list it is the answer to every later request too. */
  | { fail: number; message: string };

export interface ModelRequest {
  role: 'router' | 'worker';
  /** The newest user message. */
  prompt: string;
  /** What the tools that were called since then answered. */
  results: string[];
  /** The whole conversation, instructions included. */
  text: string;
  /** The size of the request's body. */
  bytes: number;
}

/**
 * A list is played once, a step for each request, across turns.
 * A function gives the steps for a prompt, and is asked again after each of them; it suits turns that overlap.
 * When the steps run out, the model says that it is done.
 */
export type Part = Step[] | ((request: ModelRequest) => Step[] | Promise<Step[]>);

export interface Script {
  router?: Part;
  worker?: Part;
}

export interface Message {
  role: string;
  text: string;
}

export class Player {
  readonly requests: ModelRequest[] = [];
  readonly #subagentPrompts: string[] = [];
  #script: Script = {};
  #played = { router: 0, worker: 0 };

  play(script: Script): void {
    this.#script = script;
    this.#played = { router: 0, worker: 0 };
  }

  async answer(tools: string[], messages: Message[], bytes: number): Promise<Step> {
    const offers = (name: string) =>
      tools.some((tool) => tool === name || (tool.includes('steward') && tool.endsWith(name)));
    const asked = messages.findLastIndex(({ role }) => role === 'user');
    if (this.#subagentPrompts.some((prompt) => messages[asked]?.text.includes(prompt)))
      return { say: 'Looked into it.' };
    // Agents also ask for titles and the like, without Steward's tools.
    if (!offers('decide') && !offers('report')) return { say: 'Untitled' };

    const request: ModelRequest = {
      role: offers('decide') ? 'router' : 'worker',
      prompt: messages[asked].text,
      results: messages.slice(asked).flatMap(({ role, text }) => (role === 'tool' ? [text] : [])),
      text: messages.map(({ text }) => text).join('\n'),
      bytes,
    };
    this.requests.push(request);
    const step = (await this.#next(request)) ?? { say: 'Done.' };
    if ('subagent' in step) this.#subagentPrompts.push(step.subagent);
    return step;
  }

  async #next(request: ModelRequest): Promise<Step | undefined> {
    const part = this.#script[request.role] ?? [];
    if (!Array.isArray(part)) return (await part(request)).at(request.results.length);
    const step = part.at(this.#played[request.role]);
    if (step && !('fail' in step)) this.#played[request.role] += 1;
    return step;
  }
}
