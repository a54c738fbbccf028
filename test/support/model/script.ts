/** One answer of the model's. */
export type Step =
  | { shell: string }
  /** One of Steward's tools, by its own name. */
  | { tool: string; input: object }
  /** Ends the turn. */
  | { say: string }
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
  #script: Script = {};
  #played = { router: 0, worker: 0 };

  play(script: Script): void {
    this.#script = script;
    this.#played = { router: 0, worker: 0 };
  }

  async answer(tools: string[], messages: Message[]): Promise<Step> {
    const offers = (name: string) => tools.some((tool) => tool.includes('steward') && tool.endsWith(name));
    // Agents also ask for titles and the like, without Steward's tools.
    if (!offers('decide') && !offers('report')) return { say: 'Untitled' };

    const asked = messages.findLastIndex(({ role }) => role === 'user');
    const request: ModelRequest = {
      role: offers('decide') ? 'router' : 'worker',
      prompt: messages[asked].text,
      results: messages.slice(asked).flatMap(({ role, text }) => (role === 'tool' ? [text] : [])),
      text: messages.map(({ text }) => text).join('\n'),
    };
    this.requests.push(request);
    return (await this.#next(request)) ?? { say: 'Done.' };
  }

  async #next(request: ModelRequest): Promise<Step | undefined> {
    const part = this.#script[request.role] ?? [];
    if (!Array.isArray(part)) return (await part(request)).at(request.results.length);
    const step = part.at(this.#played[request.role]);
    if (step && !('fail' in step)) this.#played[request.role] += 1;
    return step;
  }
}

export function textOf(content: string | { text?: string }[] | null | undefined): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : (content ?? '');
}
