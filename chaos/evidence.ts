// A run cannot be repeated exactly, so a failed one leaves all that is needed to find its fault.
import { cp, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { ThreadView } from '../test/support/forges.ts';
import type { SeenRequest } from '../test/support/github/index.ts';
import { isWrite } from './faults.ts';
import type { Finding } from './findings.ts';
import { notes } from './report.ts';
import { lostStateOf } from './restore.ts';
import { wordingsOf } from './story.ts';
import type { World } from './world.ts';

const mostPrinted = 5;

const inOrder = (lines: { at: number; text: string }[]) =>
  lines
    .toSorted((a, b) => a.at - b.at)
    .map(({ at, text }) => `${new Date(at).toISOString().slice(11, 23)}  ${text}`);

function lineOf({ at, method, path: route, query, status, wasCut, body }: SeenRequest) {
  const search = new URLSearchParams(query).toString();
  const sent = body === undefined ? '' : ` ${JSON.stringify(body).slice(0, 200)}`;
  return {
    at,
    text: `${method} ${route}${search && `?${search}`} ${status ?? 'dropped'}${wasCut ? ' cut' : ''}${sent}`,
  };
}

const transcriptOf = (thread: ThreadView) => [
  `${thread.url} is ${thread.state()}: ${JSON.stringify(thread.body)}`,
  ...thread.replies().map((reply) => `  ${reply.id} ${JSON.stringify(wordingsOf(reply))}`),
];

/** For the first requests that went wrong: their threads, and their ticket's history among the kills and the writes. */
export async function printEvidence({ stage: { steward }, forge }: World, findings: readonly Finding[]) {
  for (const { message } of (await steward.status()).problems) console.log(`\nProblem: ${message}`);
  const stories = [...new Set(findings.flatMap(({ story }) => story ?? []))];
  for (const { name, repository, threads, tickets, asked, missing } of stories.slice(0, mostPrinted)) {
    const chains = await Promise.all(
      [...new Set(tickets)].map((id) => steward.ticket(id).catch(() => undefined)),
    );
    const history = chains.flatMap((chain) => chain?.timeline ?? []);
    const own = new RegExp(
      `/${repository.repository}/issues/(${threads.map(({ number }) => number).join('|')})/`,
    );
    const lines = [
      ...history.map(({ at, headline }) => ({ at: new Date(at).getTime(), text: headline })),
      ...forge.requests.filter((request) => isWrite(request) && own.test(request.path)).map(lineOf),
    ];
    const [first, last] = [Math.min, Math.max].map((pick) => pick(...lines.map(({ at }) => at)));
    const meanwhile = notes.filter(({ at }) => at >= first && at <= last + 10_000);
    console.log(`\n${name} asked for ${asked.join(', ')}, and lacks ${missing.join(', ') || 'none'}.`);
    console.log([...threads.flatMap(transcriptOf), ...inOrder([...lines, ...meanwhile])].join('\n'));
  }
}

export async function keepEvidence({ stage, forge, machines }: World) {
  const [{ steward, agent }, { requests, repositories }] = [stage, forge];
  const dir = await mkdtemp(path.join(tmpdir(), 'steward-chaos-'));
  const threads = repositories.flatMap((repository) => [...repository.issues(), ...repository.pulls()]);
  const files = {
    ...Object.fromEntries(machines.all.map((machine) => [`${machine.name}.log`, [machine.steward.output]])),
    'requests-and-kills.log': inOrder([...requests.map(lineOf), ...notes]),
    'threads.log': threads.flatMap(transcriptOf),
    'prompts.log': agent.turns.map(({ cwd, prompt }) => `==== ${cwd}\n${prompt}`),
  };
  for (const [name, lines] of Object.entries(files)) await writeFile(path.join(dir, name), lines.join('\n'));
  for (const [name, state] of Object.entries({
    ledger: steward.stateDir,
    'lost-ledger': lostStateOf(steward),
  })) {
    const filter = (file: string) => file === state || path.basename(file).startsWith('ledger.db');
    await cp(state, path.join(dir, name), { recursive: true, filter }).catch(() => undefined);
  }
  console.log(`\nThe logs, every request, thread and prompt, and the ledgers are in ${dir}`);
}
