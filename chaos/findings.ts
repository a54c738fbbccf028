import type { RepositoryView, TestForge } from '../test/support/forges.ts';
import { isCrashNotice, planApprovedIn, planAskedIn, saidOn, type Story, wordingsOf } from './story.ts';
import type { Answer } from './worker.ts';

export interface Finding {
  readonly kind: 'lost' | 'duplicated' | 'out of order' | 'broken';
  readonly what: string;
  readonly story?: Story;
}

/** By `branchIn`, the commits that each branch has pointed at, oldest first. */
export type Pushes = ReadonlyMap<string, ReadonlySet<string>>;

export const branchIn = ({ repository }: RepositoryView, branch: string) => `${repository} ${branch}`;

export const repliesOn = ({ repositories }: TestForge) =>
  repositories.flatMap((each) => [...each.issues(), ...each.pulls()]).flatMap((thread) => thread.replies());

type Posted = Parameters<typeof wordingsOf>[0];

function once(count: number, what: string): Finding[] {
  if (count === 1) return [];
  return [{ kind: count === 0 ? 'lost' : 'duplicated', what: `${what}: ${count}` }];
}

const isAscending = (numbers: number[]) =>
  numbers.every((number, index) => number >= (numbers[index - 1] ?? 0));

const aboutPlans =
  /^(T-\d+ (waits for an|is not waiting for an|is not approved)|Approved for|Plan \d+ of|I did nothing, since T-)/;

/** A chat is told, since it cannot see the pull request. */
const isMergeNews = (text: string) => /^\S+ was merged \(T-/.test(text);

/** Each plan is posted once and approved at most once, and the pull request comes after that and has it. */
function findingsOnPlans(story: Story, said: string[]): Finding[] {
  const { name, wantsPlan, wasPushedUnapproved, pulls, pressedAgain } = story;
  if (!wantsPlan) return [];
  const [asked, approved] = [planAskedIn, planApprovedIn].map((read) =>
    said.flatMap((text) => read(text) ?? []),
  );
  if (approved.filter((plan) => plan === pressedAgain).length > 1)
    approved.splice(approved.indexOf(pressedAgain), 1);
  const eachOnce = (plans: string[], what: string) =>
    [...new Set(plans)].flatMap((plan) =>
      once(plans.filter((each) => each === plan).length, `${what} of ${plan}`),
    );
  const faults = [
    (wasPushedUnapproved || approved.length === 0) && pulls.length > 0 && 'was pushed with no approval',
    pulls.some(({ body }) => !body.includes('I will write:')) && 'has a pull request without its plan',
  ];
  return [
    ...eachOnce(asked, 'notices'),
    ...eachOnce(approved, 'approvals'),
    ...faults.flatMap((fault): Finding[] => (fault ? [{ kind: 'broken', what: `${name} ${fault}` }] : [])),
  ];
}

/** What the forge shows to be wrong with one request. */
export function findingsOn(story: Story, pushes: Pushes, overtakable: readonly string[]): Finding[] {
  const { name, repository, issue, pulls, threads, acknowledgements } = story;
  const commits = pulls
    .flatMap(({ branch }) => [...(pushes.get(branchIn(repository, branch)) ?? [])])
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
    ...once(said.filter(isMergeNews).length || 1, `news of the merge for ${name}`),
    ...findingsOnPlans(story, said),
    ...story.missing.flatMap((file) => once(0, `files ${file} for ${name}`)),
  ];
  for (const text of said) {
    // Work that a restore has done again finds its commit pushed, and then its summary is the answer.
    const isExplained =
      isCrashNotice(text) ||
      (story.isOnSlack && isMergeNews(text)) ||
      (story.wantsPlan && aboutPlans.test(text)) ||
      (story.unannounced !== undefined && text === 'Written.');
    if (!isExplained && !text.startsWith('On it') && resultIndex(text) < 0 && answerNumber(text) < 0)
      findings.push({ kind: 'broken', what: `${name} got a reply that nothing called for: ${text}` });
  }
  for (const thread of threads) {
    const texts = saidOn(thread).filter((text) => !overtakable.some((words) => text.startsWith(words)));
    const inOrder = (place: (text: string) => number) =>
      isAscending(texts.map(place).filter((at) => at >= 0));
    const opensWell = thread !== issue || texts.findIndex((text) => text.startsWith('On it')) <= 0;
    if (!opensWell || !inOrder(resultIndex) || !inOrder(answerNumber))
      findings.push({ kind: 'out of order', what: `the replies on #${thread.number}: ${texts.join(' | ')}` });
  }
  return findings.map((finding) => ({ ...finding, story }));
}

/** A pull request may have only what was asked for in its own repository. */
export function findingsOnMixing(stories: readonly Story[]): Finding[] {
  return stories.flatMap((story) => {
    const own = stories
      .filter(({ repository }) => repository === story.repository)
      .flatMap(({ asked }) => asked);
    const foreign = story.notes.filter((file) => !own.includes(file));
    return foreign.map((file) => ({
      kind: 'broken',
      what: `${story.name} has another repository's ${file}`,
      story,
    }));
  });
}

/** How many posts say this, or did before a resumed worker reworded them. */
export function postsOf(replies: readonly Posted[], text: string) {
  return replies.filter((reply) => wordingsOf(reply).some((words) => words.startsWith(text))).length;
}

export function findingsOnAnswers(replies: readonly Posted[], answers: readonly Answer[]): Finding[] {
  return answers.flatMap(({ text, ticket, promised }) => {
    const count = postsOf(replies, text);
    return promised || count > 1 ? once(count, `posts of "${text}" by ${ticket}`) : [];
  });
}
