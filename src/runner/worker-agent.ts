import { join } from 'node:path';
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Meter } from '../domain/usage.ts';
import { modelEndpoint, type ModelGrant } from '../gateway/index.ts';
import { behindGateway } from './agent/behind-gateway.ts';
import { describeError } from './agent/failure.ts';
import { launchAgent, type LaunchedAgent } from './agent/launch.ts';
import type { AgentSettings } from './agent/profile.ts';
import { AgentSession } from './agent/session.ts';
import type { Terms, ToolAnswer, ToolCall } from './control-api.ts';
import { noteDenials } from './denials.ts';
import type { Jobs } from './jobs.ts';
import type { RunnerOptions } from './runner.ts';
import { workerTools } from './tool-schemas.ts';
import { serveTools, type ToolServer } from './tool-server.ts';
import { accessUnder, type CommandAccess } from './workspace/access.ts';
import type { Workspace } from './workspace/index.ts';

/** What a ticket keeps on this runner from turn to turn. */
export interface TicketResources {
  readonly root: string;
  readonly workspace: Workspace;
  readonly jobs: Jobs;
}

/** All that is fixed once a worker's process has started. The prompt is no part of it. */
export interface AgentSpec {
  readonly settings: AgentSettings;
  readonly access: CommandAccess;
  /** The session to resume. */
  readonly resume: string | undefined;
}

export function agentSpec(terms: Terms, options: RunnerOptions, resume?: string): AgentSpec {
  const settings = terms.model ? options.agentWith(terms.model) : options.agent;
  return { settings, access: accessUnder(terms, options.access), resume };
}

/** The turn to which an agent's model requests, tool calls and updates go. */
export interface AgentTurn {
  readonly meter: Meter;
  callTool(call: ToolCall): Promise<ToolAnswer>;
  hear(update: SessionUpdate): void;
  note(text: string): void;
}

const refuse = (): Promise<never> => Promise.reject(new Error("The agent's turn has not begun."));

const noTurn: AgentTurn = {
  meter: { admit: refuse, record: refuse, fault: () => undefined },
  callTool: refuse,
  hear: () => undefined,
  note: () => undefined,
};

interface AgentParts {
  readonly launched: LaunchedAgent;
  readonly tools: ToolServer;
  readonly grant: ModelGrant | undefined;
  readonly serves: { turn: AgentTurn; hasActed: boolean };
}

/** A worker's process, with its own tool server and model token. Until its one turn, both refuse it and it has no network. */
export class WorkerAgent {
  readonly launched: LaunchedAgent;
  readonly session: AgentSession;
  /** Absent for an agent outside the gateway. */
  readonly grant: ModelGrant | undefined;
  /** Gives the id of its session, which is a new one if that of its spec is lost. */
  readonly opened: Promise<string>;
  readonly #tools: ToolServer;
  readonly #serves: AgentParts['serves'];
  #hasFailed = false;

  private constructor({ launched, tools, grant, serves }: AgentParts, resume: string | undefined) {
    this.launched = launched;
    this.grant = grant;
    this.#tools = tools;
    this.#serves = serves;
    this.session = new AgentSession(launched, (update) => serves.turn.hear(update));
    this.opened = this.session.open({ tools: tools.address, resume });
    const fail = (): void => void (this.#hasFailed = true);
    this.opened.catch(fail);
    void Promise.race([launched.process.overLimit, launched.process.exited]).then(fail, fail);
  }

  static async start(
    { settings, access, resume }: AgentSpec,
    { root, workspace, jobs }: TicketResources,
    { sandbox, gateway, redact }: RunnerOptions,
  ): Promise<WorkerAgent> {
    const serves = { turn: noTurn, hasActed: false };
    function acting(): AgentTurn {
      serves.hasActed ||= serves.turn !== noTurn;
      return serves.turn;
    }
    const tools = await serveTools({
      tools: workerTools,
      call: (call) => acting().callTool(call),
      redact,
    });
    const endpoint = modelEndpoint(settings);
    const grant =
      endpoint &&
      gateway.grant(endpoint, {
        admit: () => acting().meter.admit(),
        record: (request) => serves.turn.meter.record(request),
        fault: (fault) => serves.turn.meter.fault(fault),
      });
    try {
      const launched = await launchAgent(
        sandbox,
        grant ? behindGateway(settings, endpoint, grant) : settings,
        {
          ...access,
          cwd: workspace.repo,
          mayEdit: true,
          home: workspace.home,
          tmp: workspace.tmp,
          state: join(root, 'agent'),
          slowTools: tools.address,
          reaches: [tools.port, ...jobs.ports],
          hasLapsed: (port) => port !== tools.port && jobs.hasLapsed(port),
          // It lists its tools as it opens its session.
          mayConnect: (port) => port === tools.port || serves.turn !== noTurn,
          onDenied: noteDenials((note) => serves.turn.note(note)),
        },
      );
      return new WorkerAgent({ launched, tools, grant, serves }, resume);
    } catch (error) {
      await Promise.all([tools.close(), grant?.revoke()]);
      throw error;
    }
  }

  /** It has died, passed a limit, or could not open its session. */
  get hasFailed(): boolean {
    return this.#hasFailed;
  }

  /** In its turn it has asked the model or called a tool. */
  get hasActed(): boolean {
    return this.#serves.hasActed;
  }

  serve(turn: AgentTurn): void {
    this.#serves.turn = turn;
  }

  /** Returns when its processes are dead and its tokens ended. Says whether it exited by itself, if it `mayLeave`. */
  async close(mayLeave = false): Promise<boolean> {
    const toolsClosed = this.#tools.close();
    const exited = mayLeave && (await this.session.leave());
    await this.session.kill().catch((error: unknown) => {
      this.#serves.turn.note(`Could not clear up after the agent: ${describeError(error)}`);
    });
    await Promise.all([toolsClosed, this.grant?.revoke()]);
    return exited;
  }
}
