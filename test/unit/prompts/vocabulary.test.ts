import assert from 'node:assert/strict';
import { z } from 'zod';
import { conversationPage, partText, steeringPrompt, workerPrompts } from '../../../src/prompts/index.ts';
import { directTools, workerTools } from '../../../src/runner/tool-schemas.ts';
import { message } from '../domain/samples.ts';
import {
  conversation,
  everyNote,
  offered,
  routerFacts,
  routerText,
  voicesOf,
  workerFacts,
} from './samples.ts';

/** The fields of a schema and the values of its enums, at any depth. */
function wordsOf(schema: unknown): string[] {
  if (schema instanceof z.ZodObject)
    return Object.entries(schema.shape).flatMap(([field, inner]) => [field, ...wordsOf(inner)]);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodArray) return wordsOf(schema.unwrap());
  return schema instanceof z.ZodEnum ? schema.options.map(String) : [];
}

/** The prompts put a tool, field, state or decision in a code span, and no other single word but these facts. */
const facts = ['owner', 'outsider', 'typos', 'links', 'j1'];
const namedIn = (texts: string[]) =>
  texts.flatMap((text) => voicesOf(text).spans).filter((span) => /^\w+$/.test(span) && !facts.includes(span));

const longThread = conversation(...Array.from({ length: 5 }, () => 'word '.repeat(4000)));
const searchFields = ['query', 'kind', 'issues', 'pulls', 'state', 'open', 'closed'];
const roles = {
  router: {
    tools: directTools,
    parts: ['router', 'ticket-decisions', 'assessment', 'triage', 'oversight'],
    rendered: () => [routerText({}, routerFacts({ strength: 'inferred', conversation: longThread }))],
    // The host's own prompt for a chat's message explains `repository`.
    selfEvident: [
      'repository',
      'decision',
      'thread',
      'page',
      'path',
      'from',
      'to',
      'text',
      ...['list', 'view', 'grep', 'history', 'tickets'],
      'query',
    ],
  },
  worker: {
    tools: workerTools,
    parts: ['worker', 'follow-ups', 'recovery'],
    rendered: () => [
      workerPrompts({}, workerFacts({ notes: everyNote('some text') })).fresh,
      steeringPrompt([offered(message())]),
      conversationPage(longThread, 1),
    ],
    selfEvident: [...searchFields, 'labels', 'command', 'job', 'page'],
  },
} as const;

for (const [role, { tools, parts, rendered, selfEvident }] of Object.entries(roles)) {
  describe(`the ${role}'s prompts and its tools' schemas`, () => {
    const vocabulary = Object.entries(tools).flatMap(([name, tool]) => [name, ...wordsOf(tool.input)]);
    const defaults = parts.map((part) => partText({}, part));

    it('name no tool, field, state or decision that does not exist', () => {
      assert.deepEqual(
        namedIn([...defaults, ...rendered()]).filter((word) => !vocabulary.includes(word)),
        [],
      );
    });

    it('name every tool, state and decision, and every field that needs explaining', () => {
      const named = new Set([...namedIn(defaults), ...selfEvident]);
      assert.deepEqual(
        vocabulary.filter((word) => !named.has(word)),
        [],
      );
    });
  });
}
