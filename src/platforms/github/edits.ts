import { z } from 'zod';
import { type Person, samePerson } from '../../domain/person.ts';
import type { AuthoredText } from './authored-text.ts';
import type { Client } from './client.ts';
import { nothingOn, understood } from './github-error.ts';
import { personSchema, stamp, text } from './payloads.ts';

export interface TextEdit {
  readonly at: number;
  /** Absent where GitHub cannot tell. */
  readonly by?: Person;
}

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
type Node = z.infer<typeof nodeSchema>;
const answerSchema = z.object({ nodes: z.array(nodeSchema.nullable()).nullish() }).nullish();

/** Who edited what. Only GraphQL knows, and anyone with write access can edit another person's words. */
export class Edits {
  readonly #nodes = new Map<string, Node>();

  /** Throws if GitHub cannot tell for now. What it cannot tell for good is left unknown. */
  static async of(
    client: Client,
    authoredTexts: readonly AuthoredText[],
    signal?: AbortSignal,
  ): Promise<Edits> {
    const edits = new Edits();
    const all = [...new Set(authoredTexts.flatMap(({ parts }) => parts.map(({ node }) => node)))];
    for (let from = 0; from < all.length; from += 100) {
      const ids = all.slice(from, from + 100);
      const data = await client.graphql(query, { ids }, signal).catch(nothingOn(403, 404, 410));
      const nodes = understood(answerSchema, data, 'list of edits')?.nodes ?? [];
      for (const [index, id] of ids.entries()) if (nodes[index]) edits.#nodes.set(id, nodes[index]);
    }
    return edits;
  }

  /** The last edit of each part and of the title, oldest first. */
  all(authored: AuthoredText): TextEdit[] {
    const retitle = lastRetitle(authored);
    return [...this.#ofParts(authored), ...(retitle ? [retitle] : [])].sort((a, b) => a.at - b.at);
  }

  /** Leaves the title aside. An author's edit of one part never covers another's of the next. */
  lastOfText(authored: AuthoredText): TextEdit | undefined {
    const inOrder = this.#ofParts(authored).sort((a, b) => a.at - b.at);
    return inOrder.findLast(({ by }) => !by || !samePerson(by, authored.author)) ?? inOrder.at(-1);
  }

  /** Whether GitHub answered for every part. */
  knows(authored: AuthoredText): boolean {
    return authored.parts.every(({ node }) => this.#nodes.has(node));
  }

  /** What its parts said before a moment, as far as GitHub has kept it. */
  textsBefore(authored: AuthoredText, moment: number): string[] {
    return authored.parts.flatMap(({ node, text: current }) => {
      const found = this.#nodes.get(node);
      if (found && (found.lastEditedAt ?? 0) < moment) return [current];
      const versions = found?.userContentEdits?.nodes ?? [];
      return versions.flatMap((version) => (version && version.editedAt < moment ? [version.diff] : []));
    });
  }

  #ofParts(authored: AuthoredText): TextEdit[] {
    return authored.parts.flatMap(({ node }): TextEdit[] => {
      const found = this.#nodes.get(node);
      if (!found) return authored.looksEdited ? [{ at: authored.updated }] : [];
      if (!found.lastEditedAt) return [];
      const { databaseId: id, login, __typename: type } = found.editor ?? {};
      return [{ at: found.lastEditedAt, ...(id && { by: personSchema.parse({ id, login, type }) }) }];
    });
  }
}

export function lastRetitle({ retitles }: AuthoredText): TextEdit | undefined {
  const retitle = retitles?.at(-1);
  return retitle && { at: retitle.created_at, by: retitle.actor };
}
