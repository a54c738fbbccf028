import { type Person, samePerson } from '../../domain/person.ts';
import type { AuthoredText } from './authored-text.ts';

export interface TextEdit {
  readonly at: number;
  /** Absent where the forge cannot tell. */
  readonly by?: Person;
}

/** What a forge has kept of one text's edits. */
export interface EditRecord {
  readonly last?: TextEdit;
  readonly versions: readonly { readonly at: number; readonly text: string }[];
}

/** Who edited what. Anyone with write access can edit another person's words, so an edit with no record is nobody's. */
export class Edits {
  readonly #nodes: ReadonlyMap<string, EditRecord>;

  constructor(nodes: ReadonlyMap<string, EditRecord>) {
    this.#nodes = nodes;
  }

  /** The last edit of each part and of the title, oldest first. */
  all(authored: AuthoredText): TextEdit[] {
    const retitle = lastRetitle(authored);
    const others = [this.possible(authored), retitle].filter((edit) => edit !== undefined);
    return [...this.#ofParts(authored), ...others].sort((a, b) => a.at - b.at);
  }

  /** Leaves the title aside. An author's edit of one part never covers another's of the next. */
  lastOfText(authored: AuthoredText): TextEdit | undefined {
    const inOrder = this.#ofParts(authored).sort((a, b) => a.at - b.at);
    return inOrder.findLast(({ by }) => !by || !samePerson(by, authored.author)) ?? inOrder.at(-1);
  }

  /** An edit that nothing shows, and nothing rules out. */
  possible({ bodyVersion }: AuthoredText): TextEdit | undefined {
    return bodyVersion?.edit?.isCertain === false ? { at: bodyVersion.edit.at } : undefined;
  }

  /** Whether the forge answered for every part. */
  knows(authored: AuthoredText): boolean {
    return authored.parts.every(({ node }) => this.#nodes.has(node));
  }

  /** What its parts said before a moment, as far as the forge has kept it. */
  textsBefore(authored: AuthoredText, moment: number): string[] {
    return authored.parts.flatMap(({ node, text: current }) => {
      const found = this.#nodes.get(node);
      if (found && (found.last?.at ?? 0) < moment) return [current];
      return (found?.versions ?? []).filter(({ at }) => at < moment).map(({ text }) => text);
    });
  }

  #ofParts(authored: AuthoredText): TextEdit[] {
    const { bodyVersion } = authored;
    if (bodyVersion) return bodyVersion.edit?.isCertain ? [{ at: bodyVersion.edit.at }] : [];
    return authored.parts.flatMap(({ node }): TextEdit[] => {
      const found = this.#nodes.get(node);
      if (!found) return authored.looksEdited ? [{ at: authored.updated }] : [];
      return found.last ? [found.last] : [];
    });
  }
}

export function lastRetitle({ retitles }: AuthoredText): TextEdit | undefined {
  const retitle = retitles?.at(-1);
  return retitle && { at: retitle.created_at, by: retitle.actor };
}
