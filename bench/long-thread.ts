import { writing } from '../test/support/github/state/records.ts';
import { playLongThread, remarkAt } from './discussions.ts';
import type { Figure, Size } from './figure.ts';
import { compareGrowth } from './growth.ts';
import { withService } from './service.ts';

const A_DAY = 86_400;
const patience = { timeout: 120_000 };

export function measure(size: Size): Promise<Figure> {
  return withService({}, (stage) => {
    const { github, agent } = stage;
    const owner = github.as('owner');

    /** Its comments go straight into the stand-in, dated a day back. */
    async function longIssue(comments: number) {
      const issue = await owner.openIssue('The install fails');
      const thread = issue.record;
      for (let index = 0; index < comments; index++) {
        const author = github.account(index % 3 === 0 ? 'owner' : 'writer');
        const record = { ...writing(author, remarkAt(index)), kind: 'comment', thread };
        github.backdate({ record }, A_DAY);
        thread.repository.comments.push(record);
        thread.posts.push(record);
      }
      return issue;
    }

    return compareGrowth(stage, size, {
      full: 5000,
      describe: (comments) => `a thread of ${comments} comments`,
      async play(comments, step) {
        const issue = await longIssue(comments);
        await playLongThread(agent, step, {
          address: issue.url,
          remarks: comments,
          mention: (text) => owner.comment(issue, `@steward-bot ${text}`),
          expectReply: (words) => issue.expectReply(words, patience),
        });
        // The stand-in goes through all of a repository's comments for each request.
        issue.record.repository.comments = [];
      },
    });
  });
}
