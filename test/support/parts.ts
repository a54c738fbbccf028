// What the scripted agent does in most stories.
import assert from 'node:assert/strict';
import type { ScriptedTurn } from './agent/index.ts';

/** Calls a tool that must not refuse. */
export async function use(turn: ScriptedTurn, tool: string, input: object) {
  const { refused, text } = await turn.call(tool, input);
  assert.ok(!refused, `${tool} was refused: ${text}`);
  return text;
}

export async function sh(turn: ScriptedTurn, command: string) {
  const { code, output } = await turn.sh(command);
  assert.equal(code, 0, `${command}: ${output}`);
  return output.trim();
}

export const acceptance = {
  decision: 'accept',
  reason: 'A clear request.',
  title: 'Fix the docs',
  scope: 'Change the docs as asked.',
  acknowledgement: 'I will open a pull request.',
};

/** As the router: accepts, unless a ticket holds the message and it may only leave it be. */
export async function accept(turn: ScriptedTurn, fields: object = {}) {
  const { refused } = await turn.call('decide', { ...acceptance, ...fields });
  if (refused) await turn.call('decide', { decision: 'ignore', reason: 'It calls nothing off.' });
}

export async function decide(turn: ScriptedTurn, fields: object) {
  await use(turn, 'decide', { reason: 'So the story goes.', ...fields });
  turn.end();
}

let commits = 0;

/** Commits these files or, by default, a new one that conflicts with no other story's. */
export async function commit(
  turn: ScriptedTurn,
  files: Record<string, string> = { [`docs/note-${++commits}.md`]: 'A note.\n' },
) {
  const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
  const writes = Object.entries(files).map(
    ([file, text]) => `mkdir -p "$(dirname ${quoted(file)})" && printf %s ${quoted(text)} > ${quoted(file)}`,
  );
  await sh(turn, [...writes, 'git add -A', 'git commit -qm "Update the docs"'].join(' && '));
}

/** Reports, and ends the turn. */
export async function report(turn: ScriptedTurn, state: string, fields: object = {}) {
  await use(turn, 'report', { state, summary: 'Done as asked.', ...fields });
  turn.end();
}

/** Commits, reports ready, and ends the turn. */
export async function deliver(turn: ScriptedTurn, files?: Record<string, string>, fields: object = {}) {
  await commit(turn, files);
  await report(turn, 'ready', fields);
}
