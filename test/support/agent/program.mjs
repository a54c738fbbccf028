// An ACP agent that does only what a test tells it over a socket. See index.ts for the other end.
// It imports only Node's built-ins, so it starts fast and is the one file that a sandbox must show.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json, text as readText } from 'node:stream/consumers';

const { socket, steerable, lingers, loads } = JSON.parse(process.argv[2]);
// In OpenCode's place, its home is emptied before each start.
const sessions = process.env.OPENCODE_DB ?? join(process.env.HOME, '.scripted-agent');
// With `use: opencode` it is put behind the gateway, and must find its way as OpenCode and Steward's plugin do.
const openCode = JSON.parse(process.env.OPENCODE_CONFIG_CONTENT ?? 'null');
const { checkout, shell: variables = { set: {}, unset: [] } } = openCode?.plugin[0][1] ?? {};
const shellEnv = { ...process.env };
for (const name of variables.unset) delete shellEnv[name];
for (const [name, value] of Object.entries(variables.set)) shellEnv[name] = decodeURIComponent(value);
const test = connect(socket);
const shells = new Set();
let session;
let prompting;

const tell = (message) => test.write(`${JSON.stringify(message)}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (sessionUpdate, fields) =>
  send({ method: 'session/update', params: { sessionId: session.id, update: { sessionUpdate, ...fields } } });
const text = (words) => ({ type: 'text', text: words });
const textOf = (blocks) => blocks.map((block) => block.text).join('');

function post(url, token, body) {
  const headers = {
    authorization: `Bearer ${token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers }, resolve).on('error', reject).end(JSON.stringify(body));
  });
}

async function askModel(content) {
  const [provider, model] = openCode.model.split('/');
  const { baseURL, apiKey } = openCode.provider[provider].options;
  const response = await post(`${baseURL}/chat/completions`, process.env[/\{env:(\w+)\}/.exec(apiKey)[1]], {
    ...{ model, stream: true, messages: [{ role: 'user', content }] },
    tools: session.tools.map((name) => ({ type: 'function', function: { name: `steward_${name}` } })),
  });
  return { ok: response.statusCode === 200, text: await readText(response) };
}

function mcp(method, params) {
  return post(session.mcp.url, session.mcp.token, { jsonrpc: '2.0', id: 1, method, params })
    .then(json)
    .then(({ result, error }) => result ?? Promise.reject(new Error(error.message)));
}

async function enter(id, resumed, { cwd, mcpServers: [{ url, headers }] }) {
  const file = join(sessions, id);
  if (resumed && !existsSync(file)) throw new Error(`Session ${id} not found`);
  mkdirSync(sessions, { recursive: true });
  if (!resumed) writeFileSync(file, '0');
  session = {
    id,
    file,
    resumed,
    cwd: checkout ?? cwd,
    mcp: { url, token: headers[0].value.replace('Bearer ', '') },
  };
  session.tools = (await mcp('tools/list')).tools.map((tool) => tool.name);
  tell({ event: 'session', ...session, env: process.env });
  return { sessionId: id };
}

function finish(settle) {
  const turn = prompting;
  prompting = undefined;
  if (turn) settle(turn);
}

const protocol = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: {
      loadSession: true,
      mcpCapabilities: { http: true },
      sessionCapabilities: loads ? {} : { resume: {} },
    },
    _meta: { steering: { supported: steerable } },
  }),
  'session/new': (params) => enter(randomUUID(), false, params),
  'session/resume': (params) => enter(params.sessionId, true, params),
  'session/load': async (params) => {
    await enter(params.sessionId, true, params);
    update('agent_message_chunk', { content: text('Replayed history') });
    return {};
  },
  'session/prompt': ({ prompt }) =>
    new Promise((resolve, reject) => {
      prompting = { resolve, reject };
      update('agent_thought_chunk', { content: text('Reading the prompt') });
      tell({ event: 'prompt', text: textOf(prompt) });
    }),
  'session/cancel': () => {
    for (const shell of shells) shell.kill('SIGKILL');
    tell({ event: 'cancelled' });
    finish((turn) => turn.resolve({ stopReason: 'cancelled' }));
  },
  '_session/steering': ({ prompt }) => {
    if (!prompting) return { outcome: 'promptRequired' };
    tell({ event: 'steered', text: textOf(prompt) });
    return { outcome: 'injected' };
  },
};

/** The test hears the result before the host does, since the host may end the process on it. */
async function asToolCall(title, rawInput, answer, work) {
  const toolCallId = randomUUID();
  update('tool_call', { toolCallId, title, rawInput, status: 'in_progress' });
  const result = await work();
  answer(result);
  update('tool_call_update', {
    toolCallId,
    status: result.refused || result.code ? 'failed' : 'completed',
    content: [{ type: 'content', content: text(result.text ?? result.output) }],
  });
}

function runShell(command) {
  const shell = spawn('sh', ['-c', `exec 2>&1\n${command}`], {
    cwd: session.cwd,
    env: shellEnv,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  shells.add(shell);
  let output = '';
  shell.stdout.setEncoding('utf8').on('data', (chunk) => (output += chunk));
  return new Promise((resolve) => shell.on('close', (code) => resolve({ code, output })));
}

const orders = {
  sh: ({ command }, answer) => asToolCall(command, { command }, answer, () => runShell(command)),
  call: ({ tool, input }, answer) =>
    asToolCall(tool, input, answer, async () => {
      const { isError, content } = await mcp('tools/call', { name: tool, arguments: input });
      return { refused: isError === true, text: textOf(content) };
    }),
  askModel: ({ words }, answer) =>
    askModel(words).then(answer, (error) => answer({ ok: false, text: error.message })),
  step: (_, answer) => asToolCall('read a new message', {}, answer, () => ({ text: '' })),
  plan: ({ entries }) => update('plan', { entries }),
  say: ({ words }) => update('agent_message_chunk', { content: text(words) }),
  // The protocol's counter runs through the whole session.
  cost: ({ usd }) => {
    const amount = Number(readFileSync(session.file, 'utf8')) + usd;
    writeFileSync(session.file, String(amount));
    update('usage_update', { used: 1, size: 1000, cost: { amount, currency: 'USD' } });
  },
  end: ({ stopReason = 'end_turn' }) => finish((turn) => turn.resolve({ stopReason })),
  fail: ({ message, rpcCode }) => finish((turn) => turn.reject({ message, rpcCode })),
  crash: ({ stderr }) => {
    writeSync(2, `${stderr}\n`);
    process.exit(1);
  },
};

createInterface({ input: process.stdin })
  .on('line', async (line) => {
    const { id, method, params } = JSON.parse(line);
    try {
      const result = await protocol[method](params);
      if (id !== undefined) send({ id, result });
    } catch (error) {
      send({ id, error: { code: error.rpcCode ?? -32603, message: error.message } });
    }
  })
  .on('close', () => lingers || process.exit(0));

createInterface({ input: test })
  .on('line', async (line) => {
    const { id, order, ...fields } = JSON.parse(line);
    try {
      await orders[order](fields, (result) => tell({ event: 'answer', id, result }));
    } catch (error) {
      // The host's tools are gone, so to the test this process is as good as dead.
      tell({ event: 'answer', id, error: error.message });
    }
  })
  .on('error', () => process.exit(1))
  .on('close', () => process.exit(0));

process.stdout.on('error', () => lingers || process.exit(1));
