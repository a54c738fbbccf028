import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { type Duplex, Readable } from 'node:stream';
import pRetry from 'p-retry';
import { Agent, fetch, type RequestInit, type Response, upgrade } from 'undici';
import type { z } from 'zod';
import { redacted } from '../../app/redact.ts';
import type { RunnerSettings } from '../../config/index.ts';
import { tokenVariable } from '../../config/runner-tokens.ts';
import type { RunnerSecrets } from '../../config/secrets.ts';
import { messageOf } from '../../domain/message-of.ts';
import { PassingFailure } from '../../domain/passing-failure.ts';
import { SetupError } from '../../domain/setup-error.ts';
import type { Cap } from '../../domain/usage.ts';
import type { ControlApi } from '../../runner/control-api.ts';
import { tunnelPath, tunnelProtocol } from './tunnel.ts';
import {
  answers,
  bootHeader,
  fromHeader,
  jsonHeader,
  type Method,
  nameHeader,
  protocolHeader,
  protocolMismatch,
  protocolVersion,
  requests,
  toHeader,
} from './wire.ts';

const briefTimeout = 10_000;
const whileLineIsDown = { retries: Infinity, minTimeout: 100, maxTimeout: 1000, maxRetryTime: briefTimeout };

export interface RemoteControl extends ControlApi {
  /** Throws a `SetupError` if the service will never take this runner. */
  checkIn(input: RequestInput<'checkIn'>): Promise<z.infer<typeof answers.checkIn>>;
  /** A connection to the Temporal server on the service's loopback. */
  dialTemporal(): Promise<Duplex>;
}

type RequestInput<Name extends Method> = z.input<(typeof requests)[Name]>;

/** Control's API, for a runner on another machine. */
export async function remoteControl(
  { name, service, ca }: RunnerSettings['runner'],
  { runnerToken, redact }: RunnerSecrets,
): Promise<RemoteControl> {
  const dispatcher = ca === undefined ? undefined : new Agent({ connect: { ca: await readCa(ca) } });
  const identity = { authorization: `Bearer ${runnerToken}`, [nameHeader]: name, [bootHeader]: randomUUID() };

  async function post(method: Method, init: RequestInit, headers = {}): Promise<Response> {
    const request = {
      ...init,
      method: 'POST',
      redirect: 'error',
      dispatcher,
      headers: { ...identity, [protocolHeader]: protocolVersion, ...headers },
    } as const;
    const response = await fetch(`${service}/runner/${method}`, request).catch((error: unknown) => {
      const cause = error instanceof Error && error.cause ? error.cause : error;
      throw new PassingFailure(`Cannot reach the service at ${service} (${messageOf(cause)}).`);
    });
    // A service of version 1 refuses no runner, so this end compares too.
    const mismatch = protocolMismatch(protocolVersion, response.headers.get(protocolHeader) ?? undefined);
    if (response.ok && !mismatch) return response;
    const words = (await response.text()).slice(0, 2000);
    if (response.ok && mismatch) throw new SetupError('machine', mismatch);
    if (response.status === 426) throw new SetupError('machine', words);
    // A proxy in front of the service may answer so too.
    if ([502, 503, 504].includes(response.status)) throw new PassingFailure(words);
    if (response.status === 401) {
      throw new SetupError(
        'settings',
        `${service} refused STEWARD_RUNNER_TOKEN for the name ${name}. Each runner needs a token of its own: ` +
          `set this runner's on the service as ${tokenVariable(name)}, and restart the service.`,
      );
    }
    if (response.status === 409) {
      throw new SetupError(
        'settings',
        `Another runner has started under the name ${name}. Give each its own runner.name.`,
      );
    }
    throw new Error(response.status === 404 ? `${service} is not a Steward service's runners.port.` : words);
  }

  /** The service cannot redact this machine's own model key. */
  function call<Name extends Method>(
    method: Name,
    input: RequestInput<Name>,
    signal?: AbortSignal,
  ): Promise<Response> {
    return post(method, { body: JSON.stringify(redacted(input, redact)), signal });
  }
  async function ask<Name extends Method>(
    method: Name,
    input: RequestInput<Name>,
    signal?: AbortSignal,
  ): Promise<unknown> {
    return (await call(method, input, signal)).json();
  }

  /** Records that the service has not confirmed. No request is admitted before they are, so they stay few. */
  const unsent = new Map<string, RequestInput<'recordRequest'>>();
  async function send(record: RequestInput<'recordRequest'>): Promise<Cap | undefined> {
    const answer = await ask('recordRequest', record, AbortSignal.timeout(briefTimeout));
    if (unsent.get(record.request.id) === record) unsent.delete(record.request.id);
    return answers.cap.parse(answer).cap;
  }
  async function sendUnsent(): Promise<void> {
    await Promise.all([...unsent.values()].map(send));
  }

  return {
    async dialTemporal() {
      const options = { protocol: tunnelProtocol, headers: identity, dispatcher };
      return (await upgrade(service + tunnelPath, options)).socket;
    },
    async checkIn(input) {
      const answer = answers.checkIn.parse(await ask('checkIn', input, AbortSignal.timeout(briefTimeout)));
      await sendUnsent();
      return answer;
    },
    terms: async (ticket) => answers.terms.parse(await ask('terms', { ticket })),
    fetchCommits: async (ticket, have, clone) =>
      readBundleResponse(
        answers.fetchCommits,
        await call('fetchCommits', { ticket, have: [...have], clone }),
      ),
    fetchHandedIn: async (ticket, commit, have) =>
      bodyStream(await call('fetchHandedIn', { ticket, commit, have: [...have] })),
    async handIn(turn, commit, bundle) {
      const json = toHeader({ ...turn, commit, hasBundle: bundle !== undefined });
      return readBundleResponse(
        answers.handIn,
        await post('handIn', { body: bundle, duplex: 'half' }, { [jsonHeader]: json }),
      );
    },
    fetchLfs: async (ticket, pointers) =>
      bodyStream(await call('fetchLfs', { ticket, pointers: [...pointers] })),
    async handInLfs(turn, pointer, body) {
      const headers = { [jsonHeader]: toHeader({ ...turn, pointer }) };
      await (await post('handInLfs', { body, duplex: 'half' }, headers)).text();
    },
    fetchSubmodule: async (ticket, chain) =>
      readBundleResponse(answers.fetchSubmodule, await call('fetchSubmodule', { ticket, chain: [...chain] })),
    beginTurn: async (turn) => answers.beginTurn.parse(await ask('beginTurn', turn)) ?? undefined,
    sessionOpened: async (turn, session) => void (await ask('sessionOpened', { ...turn, session })),
    steering: async (turn) => answers.steering.parse(await ask('steering', turn)) ?? undefined,
    fetchPictures: async (ticket, pictures, takesImages) =>
      answers.fetchPictures.parse(
        await ask('fetchPictures', { ticket, pictures: [...pictures], takesImages }),
      ),
    callTool: async (turn, tool) => answers.callTool.parse(await ask('callTool', { ...turn, call: tool })),
    checklistChanged: async (turn, items) =>
      void (await ask('checklistChanged', { ...turn, items: [...items] }, AbortSignal.timeout(briefTimeout))),
    appendLog: async (ticket, entry) => void (await ask('appendLog', { ticket, entry })),
    admitRequest: (ticket) =>
      pRetry(async () => {
        await sendUnsent();
        return answers.cap.parse(await ask('admitRequest', { ticket }, AbortSignal.timeout(briefTimeout)))
          .cap;
      }, whileLineIsDown),
    async recordRequest(ticket, request) {
      // One that the service would refuse must not be kept, or it would hold up all later requests.
      const record = requests.recordRequest.parse({ ticket, request });
      unsent.set(request.id, record);
      return send(record).catch(() => undefined);
    },
    modelAnswered: async (turn) => void (await ask('modelAnswered', turn)),
    spent: async (ticket, cost, id) => void (await ask('spent', { ticket, cost, id })),
    jobStarted: async (ticket, job, command) => void (await ask('jobStarted', { ticket, job, command })),
    jobEnded: async (ticket, job, result) => void (await ask('jobEnded', { ticket, job, result })),
  };
}

function readCa(file: string): Promise<Buffer> {
  return readFile(file).catch((error: unknown) => {
    const fix = "Copy the service's certificate there.";
    throw new SetupError('settings', `runner.ca cannot be read (${messageOf(error)}). ${fix}`);
  });
}

function readBundleResponse<Json extends { hasBundle: boolean }>(
  schema: z.ZodType<Json>,
  response: Response,
): Json & { bundle: Readable | undefined } {
  const json = schema.parse(fromHeader(response.headers.get(jsonHeader)));
  return { ...json, bundle: json.hasBundle ? bodyStream(response) : undefined };
}

function bodyStream({ body }: Response): Readable {
  return body ? Readable.fromWeb(body) : Readable.from([]);
}
