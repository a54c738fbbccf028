import type { GitHub } from '../test/support/github/index.ts';
import { isCrashNotice, saidOn, type Story, wordingsOf } from './story.ts';
import type { Answer } from './worker.ts';

export interface Finding {
  readonly kind: 'lost' | 'duplicated' | 'out of order' | 'broken';
  readonly what: string;
}

/** The commits that each branch has pointed at, oldest first. */
export type Pushes = ReadonlyMap<string, ReadonlySet<string>>;

function once(count: number, what: string): Finding[] {
  if (count === 1) return [];
  return [{ kind: count === 0 ? 'lost' : 'duplicated', what: `${what}: ${count}` }];
}

const isAscending = (numbers: number[]) =>
  numbers.every((number, index) => number >= (numbers[index - 1] ?? 0));

/** What GitHub shows to be wrong with one request. */
export function findingsOn(story: Story, pushes: Pushes): Finding[] {
  const { issue, pulls, threads, acknowledgements } = story;
  const name = `#${issue.number} (${story.ticket ?? 'no ticket'})`;
  const commits = pulls
    .flatMap(({ branch }) => [...(pushes.get(branch) ?? [])])
    .map((sha) => sha.slice(0, 7));
  const said = threads.flatMap(saidOn);
  const resultIndex = (text: string) =>
    /^(Opened|Pushed) /.test(text) ? commits.findIndex((commit) => text.includes(` ${commit} `)) : -1;
  const answerNumber = (text: string) => Number(/^Answer (\d+)\./.exec(text)?.[1] ?? -1);

  const findings = [
    ...once(
      acknowledgements.length - (story.isForgotten && acknowledgements.length > 1 ? 1 : 0),
      `acknowledgements of ${name}`,
    ),
    ...once(pulls.length, `pull requests for ${name}`),
    ...commits.flatMap((commit, index) => {
      const results = said.filter((text) => resultIndex(text) === index).length;
      return once(results || Number(commit === story.unannounced), `results for ${commit} of ${name}`);
    }),
    ...story.missing.flatMap((file) => once(0, `files ${file} for ${name}`)),
  ];
  for (const text of said) {
    // Work that a restore has done again finds its commit pushed, and then its summary is the answer.
    const isExplained = isCrashNotice(text) || (story.unannounced !== undefined && text === 'Written.');
    if (!isExplained && !text.startsWith('On it') && resultIndex(text) < 0 && answerNumber(text) < 0)
      findings.push({ kind: 'broken', what: `${name} got a reply that nothing called for: ${text}` });
  }
  for (const thread of threads) {
    const texts = saidOn(thread);
    const inOrder = (place: (text: string) => number) =>
      isAscending(texts.map(place).filter((at) => at >= 0));
    const opensWell = thread !== issue || (texts[0]?.startsWith('On it') ?? true);
    if (!opensWell || !inOrder(resultIndex) || !inOrder(answerNumber))
      findings.push({ kind: 'out of order', what: `the replies on #${thread.number}: ${texts.join(' | ')}` });
  }
  return findings;
}

/** How many posts say this, or did before a resumed worker reworded them. */
export function postsOf(github: GitHub, text: string) {
  const replies = [...github.issues(), ...github.pulls()].flatMap((thread) => thread.replies());
  return replies.filter((reply) => wordingsOf(reply).some((words) => words.startsWith(text))).length;
}

export function findingsOnAnswers(github: GitHub, answers: readonly Answer[]): Finding[] {
  return answers.flatMap(({ text, promised }) => {
    const count = postsOf(github, text);
    return promised || count > 1 ? once(count, `posts of "${text}"`) : [];
  });
}
