import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { eventually } from '../eventually.ts';
import { AgentGone, ScriptedTurn, type Line, type SessionFacts } from './turn.ts';

export { AgentGone, ScriptedTurn };

export interface ScriptedAgentOptions {
  /** Whether it advertises steering. It does unless told otherwise. */
  steerable?: boolean;
  /** It keeps running, and taking orders, after its stdin closes. */
  lingers?: boolean;
  /** It has only `session/load`, which replays history, and no `session/resume`. */
  loads?: boolean;
}

type Handler = (turn: ScriptedTurn) => unknown;

interface Role {
  all: ScriptedTurn[];
  waiting: ScriptedTurn[];
  handler?: Handler;
}

export async function startScriptedAgent(options: ScriptedAgentOptions = {}): Promise<ScriptedAgent> {
  const agent = new ScriptedAgent(await realpath(await mkdtemp(join(tmpdir(), 'steward-agent-'))), options);
  await agent.listening;
  return agent;
}

/** The test's end of every scripted agent process that the host starts. */
export class ScriptedAgent {
  /** The `agent` section of the settings. */
  readonly settings: { use: 'custom'; command: string[]; hosts: string[]; mounts: string[] };
  readonly listening: Promise<unknown>;
  readonly turns: ScriptedTurn[] = [];
  readonly evals: ScriptedTurn[] = [];
  /** Each process as it was when it opened its session, before any prompt. */
  readonly sessions: ScriptedTurn[] = [];
  /** What handlers threw, other than the process having died. */
  readonly errors: unknown[] = [];
  /** The most worker processes that were alive at one time. */
  mostAtOnce = 0;
  readonly #dir: string;
  readonly #server = createServer((socket) => this.#accept(socket));
  readonly #sockets = new Set<Socket>();
  readonly #workers = new Set<Socket>();
  readonly #worker: Role = { all: this.turns, waiting: [] };
  readonly #router: Role = { all: this.evals, waiting: [] };

  constructor(dir: string, { steerable = true, lingers = false, loads = false }: ScriptedAgentOptions) {
    // A socket file crosses into a sandbox's private network, and needs no port.
    const socket = join(dir, 'socket');
    const program = fileURLToPath(new URL('program.mjs', import.meta.url));
    const command = [process.execPath, program, JSON.stringify({ socket, steerable, lingers, loads })];
    this.#dir = dir;
    this.settings = { use: 'custom', command, hosts: [], mounts: [dir] };
    this.listening = once(this.#server.listen(socket), 'listening');
  }

  /** Plays every turn from now on, and any that waits. Without a handler, turns wait for `nextTurn` again. */
  onTurn(handler?: Handler): void {
    this.#stand(this.#worker, handler);
  }

  onEval(handler?: Handler): void {
    this.#stand(this.#router, handler);
  }

  nextTurn(): Promise<ScriptedTurn> {
    return eventually(() => this.#worker.waiting.shift(), { what: "a worker's turn" });
  }

  nextEval(): Promise<ScriptedTurn> {
    return eventually(() => this.#router.waiting.shift(), { what: 'an Eval' });
  }

  /** Any process that is left exits with its connection. */
  async close(): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await new Promise((resolve) => this.#server.close(resolve));
    await rm(this.#dir, { recursive: true, force: true });
  }

  #stand(role: Role, handler: Handler | undefined): void {
    role.handler = handler;
    if (handler) for (const turn of role.waiting.splice(0)) void this.#play(handler, turn);
  }

  async #play(handler: Handler, turn: ScriptedTurn): Promise<void> {
    try {
      await handler(turn);
      turn.end();
    } catch (error) {
      if (error instanceof AgentGone) return;
      this.errors.push(error);
      turn.fail("The test's handler threw");
    }
  }

  #accept(socket: Socket): void {
    const asked = new Map<number, { resolve: (answer: never) => void; reject: (error: Error) => void }>();
    const line: Line = {
      alive: () => this.#sockets.has(socket),
      tell: (order) => void socket.write(`${JSON.stringify(order)}\n`),
      ask: <Answer>(order: object) => {
        const answer = new Promise<Answer>((resolve, reject) => {
          if (!line.alive()) return reject(new AgentGone("The agent's process is dead"));
          line.tell({ id: asked.size, ...order });
          asked.set(asked.size, { resolve, reject });
        });
        // A test may start a command only to have it killed, and never await it.
        answer.catch(() => undefined);
        return answer;
      },
    };
    const died = () => {
      this.#sockets.delete(socket);
      this.#workers.delete(socket);
      for (const { reject } of asked.values()) reject(new AgentGone("The agent's process died"));
    };
    this.#sockets.add(socket);
    socket.on('end', died).on('error', died).on('close', died);

    let session: SessionFacts;
    let role: Role;
    let turn: ScriptedTurn;
    const hear = (text: string) => {
      const message = JSON.parse(text);
      if (message.event === 'session') {
        session = message;
        this.sessions.push(new ScriptedTurn('', session, line));
        role = session.tools.includes('decide') ? this.#router : this.#worker;
        if (role === this.#worker) this.#workers.add(socket);
        this.mostAtOnce = Math.max(this.mostAtOnce, this.#workers.size);
      } else if (message.event === 'prompt') {
        turn = new ScriptedTurn(message.text, session, line);
        role.all.push(turn);
        if (role.handler) void this.#play(role.handler, turn);
        else role.waiting.push(turn);
      } else if (message.event === 'steered') turn.steering.push(message.text);
      else if (message.event === 'cancelled') turn.cancelled = true;
      else if (message.error) asked.get(message.id)?.reject(new AgentGone(message.error));
      else asked.get(message.id)?.resolve(message.result as never);
    };
    // A process that is killed may leave half a line.
    createInterface({ input: socket })
      .on('line', (text) => socket.readableEnded || hear(text))
      .on('error', died);
  }
}
