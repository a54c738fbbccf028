// The edits of status comments: their faults, and what the forge must show of them.
import type { TestForge } from '../test/support/forges.ts';
import type { Fault, Match, SeenRequest } from '../test/support/github/index.ts';
import type { Steward } from '../test/support/steward.ts';
import type { Dice } from './dice.ts';
import type { Finding } from './findings.ts';
import type { Story } from './story.ts';

export const isEdit = ({ method, path, body }: SeenRequest) =>
  method === 'PATCH' && /\/comments\/\d+$/.test(path) && JSON.stringify(body).includes('<!-- status:');

export function setEditFaults({ faults }: TestForge, dice: Dice): Record<string, Fault> {
  const sometimes = (wins = dice.sometimes(10)): Match => ({ when: (request) => isEdit(request) && wins() });
  return {
    'edits refused': faults.down(sometimes()),
    'edits stored, then 500': faults.storeThenFail(sometimes()),
    'edits stored, then dropped': faults.storeThenDrop(sometimes()),
  };
}

const goesBack = (numbers: number[]) => numbers.some((number, index) => number < (numbers[index - 1] ?? 0));

const numbersIn = (texts: string[], pattern: RegExp) =>
  texts.flatMap((text) => pattern.exec(text)?.[1] ?? []).map(Number);

export async function findingsOnEdits(steward: Steward, stories: readonly Story[]): Promise<Finding[]> {
  // The ledger is read first: an edit that it no longer owes is on the forge by then.
  const rows = await (await steward.db()).selectFrom('status_comments').selectAll().execute();
  const settled = rows.filter(({ due_at }) => due_at === null).map(({ ticket }) => ticket);
  const findings: Finding[] = [];
  let edited = 0;
  for (const story of stories) {
    for (const { wordings } of story.issue.replies().filter(({ text }) => text.includes('On it'))) {
      const [posted, ...edits] = wordings;
      const find = (kind: Finding['kind'], what: string) =>
        findings.push({ kind, what: `the status of ${story.name} ${what}`, story });
      edited += edits.length;
      if (!edits.every((text) => text.startsWith(posted.split('\n\n<!-- status:')[0])))
        find('broken', 'changed its words, key or stamp');
      const hasEnded = edits.map((text) => Number(text.includes('has ended')));
      const series = [
        numbersIn(edits, /<!-- status:\w+ (\d+)_/),
        numbersIn(edits, /Latest: Note (\d+)/),
        hasEnded,
      ];
      if (series.some(goesBack)) find('out of order', 'went backwards');
      const isOwed = story.isForgotten || !story.isOver || !settled.includes(story.ticket);
      if (!isOwed && !edits.at(-1)?.includes('has ended as merged')) find('lost', 'lacks its ending');
    }
  }
  return edited > 0 ? findings : [{ kind: 'lost', what: 'No status comment was edited.' }];
}
