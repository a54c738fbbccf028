import { z } from 'zod';
import type { AuthoredText } from '../shared/authored-text.ts';
import { type EditRecord, Edits } from '../shared/edits.ts';
import { nothingOn } from '../shared/forge-error.ts';
import { stamp, text } from '../shared/items.ts';
import type { Client } from './client.ts';
import { understood } from './github-error.ts';
import { personSchema } from './payloads.ts';

const editable = `
  lastEditedAt
  editor { __typename login ... on User { databaseId } ... on Bot { databaseId } }
  userContentEdits(first: 20) { nodes { editedAt diff } }`;
const query = `query ($ids: [ID!]!) { nodes(ids: $ids) { id ... on Comment { ${editable} } } }`;

const nodeSchema = z.object({
  lastEditedAt: stamp.nullish(),
  editor: z.object({ __typename: z.string(), login: z.string(), databaseId: z.number().nullish() }).nullish(),
  // Each `diff` is the whole text of one version.
  userContentEdits: z
    .object({ nodes: z.array(z.object({ editedAt: stamp, diff: text }).nullable()) })
    .nullish(),
});
const answerSchema = z.object({ nodes: z.array(nodeSchema.nullable()).nullish() }).nullish();

/** Only GraphQL knows who edited what. */
export async function readEdits(
  client: Client,
  texts: readonly AuthoredText[],
  signal?: AbortSignal,
): Promise<Edits> {
  const records = new Map<string, EditRecord>();
  const all = [...new Set(texts.flatMap(({ parts }) => parts.map(({ node }) => node)))];
  for (let from = 0; from < all.length; from += 100) {
    const ids = all.slice(from, from + 100);
    const data = await client.graphql(query, { ids }, signal).catch(nothingOn(403, 404, 410));
    const nodes = understood(answerSchema, data, 'list of edits')?.nodes ?? [];
    for (const [index, id] of ids.entries()) if (nodes[index]) records.set(id, toRecord(nodes[index]));
  }
  return new Edits(records);
}

function toRecord({ lastEditedAt, editor, userContentEdits }: z.infer<typeof nodeSchema>): EditRecord {
  const { databaseId: id, login, __typename: type } = editor ?? {};
  return {
    last: lastEditedAt
      ? { at: lastEditedAt, ...(id && { by: personSchema.parse({ id, login, type }) }) }
      : undefined,
    versions: (userContentEdits?.nodes ?? []).flatMap((edit) =>
      edit ? { at: edit.editedAt, text: edit.diff } : [],
    ),
  };
}
