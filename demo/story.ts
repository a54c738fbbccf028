import { Follower } from './follower.ts';
import { detail, quote, step } from './narrator.ts';
import { remark, request } from './script.ts';
import type { DemoSet } from './set.ts';

/** Plays the repository's owner, from the request to the merge. */
export async function tellStory(set: DemoSet) {
  const { github, steward } = set;
  const owner = github.as('owner');
  const follower = new Follower(set);
  const showGuide = () => quote(`${remark.path}, on main`, github.file('main', remark.path) ?? '');

  step('The owner of the repository spots a typo, and opens an issue');
  showGuide();
  const issue = await owner.openIssue(request, { title: 'Typo in the install guide' });
  quote(`owner, on #${issue.number}`, request);

  step('Steward sees that the owner may ask. The router judges the request, and a ticket opens');
  const { id, mandate } = await follower.until('a ticket', () => true);
  detail(`Its mandate: ${mandate.scope}`);

  step('The worker commits in a clone of its own. Steward checks the commit, pushes it and replies');
  await follower.until('a pull request', ({ stage }) => stage === 'review');
  const pull = await github.expectPullRequest();
  const first = pull.head();

  step('The owner asks for a change, without mentioning Steward');
  await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'Nearly there.', comments: [remark] });
  quote(`owner, on #${pull.number}, at ${remark.path}:${remark.line}`, remark.text);

  step('The review wakes the ticket, and the worker goes on in the same session');
  await follower.until(
    'a second commit',
    ({ stage, pullRequests }) => stage === 'review' && pullRequests[0].head !== first,
  );

  step('The owner approves and merges, and the ticket ends');
  await owner.review(pull, { verdict: 'APPROVE' });
  await owner.merge(pull);
  await follower.until('the ticket to end as merged', ({ outcome }) => outcome === 'merged');
  showGuide();

  step(`The ledger keeps the whole chain: steward show ${id}`);
  detail((await steward.run('show', id)).trimEnd());
  return id;
}
