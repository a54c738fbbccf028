import { Writable } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import * as acp from '@agentclientprotocol/sdk';
import pTimeout from 'p-timeout';
import { z } from 'zod';
import type { ShownPictures } from '../../domain/picture.ts';
import { promptBlocks } from '../pictures.ts';
import {
  AgentFailure,
  describeError,
  limitResetIn,
  providerFailure,
  requestFailure,
  stopFailure,
} from './failure.ts';
import type { LaunchedAgent } from './launch.ts';

/** How long an agent has to answer a cancel, and to exit, before it is killed. */
const CANCEL_GRACE = 3000;
const EXIT_GRACE = 1000;
const SAVE_GRACE = 5000;
const KEPT_TEXT = 16_000;

const offersSteering = z.object({ steering: z.object({ supported: z.literal(true) }) });
const injected = z.object({ outcome: z.literal('injected') });

export interface SessionOptions {
  readonly tools: acp.McpServer;
  readonly resume?: string | undefined;
}

/** One ACP session with one agent process. What fails throws an AgentFailure. */
export class AgentSession {
  /** Known once it is open. */
  takesImages = false;
  readonly #launched: LaunchedAgent;
  readonly #connection: acp.ClientConnection;
  readonly #onUpdate: (update: acp.SessionUpdate) => void;
  /** The turn's prompt, and any that were sent into it. */
  readonly #prompts: Promise<acp.PromptResponse>[] = [];
  #sessionId = '';
  #steerable = false;
  #stderr = '';
  #lastWords = '';
  #failing = false;
  #limitResetAt: number | undefined;

  constructor(launched: LaunchedAgent, onUpdate: (update: acp.SessionUpdate) => void) {
    this.#launched = launched;
    this.#onUpdate = onUpdate;
    const { stdin, stdout, stderr } = launched.process;
    stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_TEXT);
    });
    this.#connection = acp
      .client({ name: 'steward' })
      .onNotification(acp.methods.client.session.update, ({ params }) => this.#hear(params.update))
      .onRequest(acp.methods.client.session.requestPermission, ({ params }) => allow(params))
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), ReadableStream.from<Uint8Array>(stdout)));
  }

  /** Resumes the session if it can. Gives the id of the one that is open. */
  async open({ tools, resume }: SessionOptions): Promise<string> {
    const { agent } = this.#connection;
    const { cwd, meta, title } = this.#launched.session;
    try {
      const hello = await agent.request(acp.methods.agent.initialize, {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientCapabilities: {},
      });
      if (!hello.agentCapabilities?.mcpCapabilities?.http) {
        throw new AgentFailure(
          "The agent cannot use Steward's tools: choose one that has MCP over HTTP.",
          false,
        );
      }
      this.takesImages = hello.agentCapabilities.promptCapabilities?.image === true;
      this.#steerable = offersSteering.safeParse(hello._meta).success;
      if (resume !== undefined && (await this.#resume(hello.agentCapabilities, resume, tools))) {
        return (this.#sessionId = resume);
      }
      const { sessionId } = await agent.request(acp.methods.agent.session.new, {
        cwd,
        mcpServers: [tools],
        _meta: meta,
      });
      // An adapter that cannot take a title works without one.
      if (title) await agent.request('session/set_title', { sessionId, title }).catch(() => undefined);
      return (this.#sessionId = sessionId);
    } catch (error) {
      throw await this.#explain(error);
    }
  }

  /** Returns when the agent has ended the turn by itself. */
  async prompt(text: string, pictures?: ShownPictures): Promise<void> {
    this.#failing = false;
    this.#send(promptBlocks(text, pictures));
    try {
      // The list may grow meanwhile.
      for (const answer of this.#prompts) this.#judge(await answer);
    } catch (error) {
      throw await this.#explain(error);
    } finally {
      this.#prompts.length = 0;
    }
  }

  /** Puts a message into the running turn, for the agent's next step. Says whether the agent took it. */
  async inject(text: string, pictures?: ShownPictures): Promise<boolean> {
    if (this.#prompts.length === 0) return false;
    const prompt = promptBlocks(text, pictures);
    if (this.#steerable) {
      const answer = this.#connection.agent.request('_session/steering', {
        sessionId: this.#sessionId,
        prompt,
        // If the turn has just ended, the agent must not start another on its own.
        _meta: { steering: { idleBehavior: 'promptRequired' } },
      });
      return injected.safeParse(await answer.catch(() => undefined)).success;
    }
    if (!this.#launched.quirks.steersByPrompt) return false;
    this.#send(prompt);
    return true;
  }

  /** Lets the agent end its turn, save its session and report its cost, if it is quick. Says whether it exited. */
  async leave(): Promise<boolean> {
    const { process, quirks } = this.#launched;
    if (this.#prompts.length === 0 && quirks.savesAsItGoes) return false;
    if (this.#prompts.length > 0) {
      const answers = Promise.allSettled(this.#prompts);
      this.#connection.agent
        .notify(acp.methods.agent.session.cancel, { sessionId: this.#sessionId })
        .catch(() => undefined);
      await pTimeout(answers, { milliseconds: CANCEL_GRACE, message: false });
    }
    process.stdin.end();
    const milliseconds = quirks.savesCostOnExit ? SAVE_GRACE : EXIT_GRACE;
    return (await pTimeout(process.exited, { milliseconds, message: false })) !== undefined;
  }

  /** Returns when all of the agent's processes are dead. */
  async kill(): Promise<void> {
    this.#connection.close();
    await this.#launched.stop();
  }

  async #resume(can: acp.AgentCapabilities, sessionId: string, tools: acp.McpServer): Promise<boolean> {
    const { agent } = this.#connection;
    const { cwd, meta } = this.#launched.session;
    const { resume, load } = acp.methods.agent.session;
    try {
      if (can.sessionCapabilities?.resume)
        await agent.request(resume, { sessionId, cwd, mcpServers: [tools], _meta: meta });
      else if (can.loadSession)
        await agent.request(load, { sessionId, cwd, mcpServers: [tools], _meta: meta });
      else return false;
      return true;
    } catch (error) {
      // Agents agree on no code for a lost session.
      if (error instanceof acp.RequestError) return false;
      throw error;
    }
  }

  #send(prompt: acp.ContentBlock[]): void {
    const answer = this.#connection.agent.request(acp.methods.agent.session.prompt, {
      sessionId: this.#sessionId,
      prompt,
    });
    // `prompt` reads the answers in order, and may stop before this one.
    answer.catch(() => undefined);
    this.#prompts.push(answer);
  }

  #hear(update: acp.SessionUpdate): void {
    // Loading a session replays its history, which is no part of this turn.
    if (this.#sessionId === '') return;
    if (this.#launched.quirks.signalsFailure?.(update)) this.#failing = true;
    this.#limitResetAt = limitResetIn(update) ?? this.#limitResetAt;
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      this.#lastWords = update.content.text.slice(-KEPT_TEXT);
    }
    this.#onUpdate(update);
  }

  #judge({ stopReason }: acp.PromptResponse): void {
    if (this.#failing) throw providerFailure(this.#lastWords.trim() || 'The agent reported an error.');
    const failure = stopFailure(stopReason);
    if (failure) throw failure;
  }

  async #explain(error: unknown): Promise<AgentFailure> {
    if (error instanceof AgentFailure) return error;
    if (error instanceof acp.RequestError)
      return requestFailure(error, this.#launched.usesLogin, this.#limitResetAt);
    const code = await pTimeout(this.#launched.process.exited, { milliseconds: EXIT_GRACE, message: false });
    const how =
      code === undefined
        ? `The connection to the agent broke (${describeError(error)}).`
        : `The agent ${code === null ? 'was killed' : `exited with status ${code}`} in mid-turn.`;
    return new AgentFailure(`${how}\n${this.#stderr}`.trim(), true);
  }
}

/** The sandbox sets the limits, and nobody is there to ask. */
function allow({ options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
  const option =
    options.find(({ kind }) => kind === 'allow_once') ?? options.find(({ kind }) => kind === 'allow_always');
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
