import { eventually } from '../eventually.ts';

/** What a turn's methods throw once the agent's process, or its host, has gone. */
export class AgentGone extends Error {}

export interface SessionFacts {
  id: string;
  resumed: boolean;
  cwd: string;
  env: Record<string, string>;
  mcp: { url: string; token: string };
  tools: string[];
}

/** The test's line to one agent process. */
export interface Line {
  alive(): boolean;
  tell(order: object): void;
  ask<Answer>(order: object): Promise<Answer>;
}

/** One prompt to the scripted agent, as a worker or as the router. The test plays the model. */
export class ScriptedTurn {
  readonly prompt: string;
  readonly session: string;
  readonly resumed: boolean;
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly mcp: { url: string; token: string };
  /** Every message that was steered into it so far. */
  readonly steering: string[] = [];
  /** Whether the host sent `session/cancel`. */
  cancelled = false;
  readonly #tools: string[];
  readonly #line: Line;
  #steeringRead = 0;
  #ended = false;

  constructor(prompt: string, session: SessionFacts, line: Line) {
    this.prompt = prompt;
    this.session = session.id;
    this.resumed = session.resumed;
    this.cwd = session.cwd;
    this.env = session.env;
    this.mcp = session.mcp;
    this.#tools = session.tools;
    this.#line = line;
  }

  alive(): boolean {
    return this.#line.alive();
  }

  async dead(): Promise<void> {
    await eventually(() => !this.alive(), { what: "the agent's process to die" });
  }

  /** Runs a command in the agent's own process tree. To leave one in the background, redirect its output. */
  sh(command: string): Promise<{ code: number | null; output: string }> {
    return this.#line.ask({ order: 'sh', command });
  }

  call(tool: string, input: object = {}): Promise<{ refused: boolean; text: string }> {
    return this.#line.ask({ order: 'call', tool, input });
  }

  /** Makes one request of the model, by the way that Steward gave it. Only where Steward takes it for OpenCode. */
  askModel(words: string): Promise<{ ok: boolean; text: string }> {
    return this.#line.ask({ order: 'askModel', words });
  }

  /** The names of the tools on offer. */
  tools(): Promise<string[]> {
    return Promise.resolve(this.#tools);
  }

  say(words: string): void {
    this.#line.tell({ order: 'say', words });
  }

  /** Gives its whole to-do list, with each step's status. */
  plan(steps: Record<string, 'pending' | 'in_progress' | 'completed'>): void {
    const entries = Object.entries(steps).map(([content, status]) => ({
      content,
      status,
      priority: 'medium',
    }));
    this.#line.tell({ order: 'plan', entries });
  }

  /** Spends that much more. */
  cost(usd: number): void {
    this.#line.tell({ order: 'cost', usd });
  }

  /** Waits for the next steered message, and takes the step at which an agent would read it. */
  async steered(): Promise<string> {
    const index = this.#steeringRead++;
    await eventually(() => this.steering.length > index || !this.alive(), { what: 'a steered message' });
    await this.#line.ask({ order: 'step' });
    return this.steering[index];
  }

  end(): void {
    this.#endWith({ order: 'end' });
  }

  cutOff(stopReason: 'max_tokens' | 'max_turn_requests'): void {
    this.#endWith({ order: 'end', stopReason });
  }

  /** Ends as Codex and Claude do when their credentials are rejected. */
  requireAuthentication(): void {
    this.#endWith({ order: 'fail', message: 'Authentication required', rpcCode: -32000 });
  }

  /** Ends as a provider's error does. The words decide what follows: "429 rate limit" is waited out. */
  fail(message: string): void {
    this.#endWith({ order: 'fail', message });
  }

  crash(stderr = 'The scripted agent crashed'): void {
    this.#endWith({ order: 'crash', stderr });
  }

  #endWith(order: object): void {
    if (!this.#ended) this.#line.tell(order);
    this.#ended = true;
  }
}
