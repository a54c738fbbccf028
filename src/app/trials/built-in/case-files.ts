// Reads prompts/cases/. docs/eval.md explains the fields.
import { readdir, readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { z } from 'zod';
import { routerTools } from '../../../runner/tool-schemas.ts';

const directory = new URL('../../../../prompts/cases/', import.meta.url);
const projectFile = 'sample-project.yaml';

/** Each is `login: text`. */
const posts = z
  .array(z.record(z.string(), z.string()))
  .transform((all) => all.flatMap((post) => Object.entries(post)));

const projectSchema = z.strictObject({
  repository: z.string(),
  allow: z.array(z.string()),
  bots: z.array(z.string()),
  branches: z.array(z.string()),
  tags: z.array(z.string()),
  labels: z.array(z.string()),
  rules: z.array(z.strictObject({ id: z.string(), instruction: z.string() })),
  files: z.record(z.string(), z.string()),
  threads: z.record(
    z.string(),
    z.strictObject({
      title: z.string(),
      pull: z.strictObject({ state: z.enum(['open', 'merged']), branch: z.string() }).optional(),
      posts,
    }),
  ),
  tickets: z.record(
    z.string(),
    z.strictObject({
      thread: z.int(),
      pull: z.int().optional(),
      state: z.enum(['working', 'question', 'approval', 'review', 'merged', 'stopped']),
      title: z.string(),
      scope: z.string(),
      paths: z.array(z.string()).default([]),
    }),
  ),
});

const { decision } = routerTools.decide.input.shape;
const label = z.preprocess(
  (written) => (typeof written === 'string' ? { decision: written } : written),
  z.strictObject({
    decision,
    ticket: z.string().optional(),
    paths: z.array(z.string()).default([]),
    base: z.string().nullable().default(null),
    planFirst: z.boolean().default(false),
    merge: z.boolean().default(true),
  }),
);

const caseSchema = z.strictObject({
  id: z.string(),
  on: z.int().optional(),
  title: z.string().default('For Steward'),
  thread: posts.default([]),
  from: z.string().default('maya'),
  say: z.string(),
  held: z.boolean().default(false),
  returned: z.string().optional(),
  expect: z.preprocess((written) => [written].flat(), z.array(label).min(1)),
});

export type SampleProjectFile = z.infer<typeof projectSchema>;
export type WrittenCase = z.infer<typeof caseSchema> & { readonly group: string };

const read = async (name: string): Promise<unknown> =>
  parse(await readFile(new URL(name, directory), 'utf8'));

/** The groups take turns, so the first so many cases have some of each. */
export async function readCaseFiles(): Promise<{ project: SampleProjectFile; cases: WrittenCase[] }> {
  const names = (await readdir(directory)).filter((name) => name.endsWith('.yaml') && name !== projectFile);
  const groups = await Promise.all(
    names.sort().map(async (name) => {
      const group = name.replace(/\.yaml$/, '');
      const written = z.array(caseSchema).parse(await read(name));
      return written.map((each, turn) => ({ ...each, id: `${group}/${each.id}`, group, turn }));
    }),
  );
  return {
    project: projectSchema.parse(await read(projectFile)),
    cases: groups.flat().sort((a, b) => a.turn - b.turn),
  };
}
