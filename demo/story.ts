import { Follower } from './follower.ts';
import { detail, quote, step } from './narrator.ts';
import { ciFailure, remark, request } from './script.ts';
import type { DemoSet } from './set.ts';

/** Plays the repository's owner, from the request to the merge. */
export async function tellStory(set: DemoSet) {
  const { forge, steward } = set;
  const { owner } = forge;
  const follower = new Follower(set);
  const showGuide = async () => quote(`${remark.path}, on main`, await forge.file(remark.path));
  async function commitAfter(before?: string) {
    const { pullRequests } = await follower.until(
      'a commit on a pull request',
      ({ stage, pullRequests }) => stage === 'review' && pullRequests[0].head !== before,
    );
    return pullRequests[0].head;
  }

  step('The owner of the repository spots a typo, and opens an issue');
  await showGuide();
  const issue = await owner.openIssue(request, { title: 'Typo in the install guide' });
  quote(`owner, on #${issue.number}`, request);

  step('Steward sees that the owner may ask. The router judges the request, and a ticket opens');
  const { id, mandate } = await follower.until('a ticket', () => true);
  detail(`Its mandate: ${mandate.scope}`);

  step('The worker commits in a clone of its own. Steward checks the commit, pushes it and replies');
  let head = await commitAfter();
  const pull = await forge.pull();

  if ('ci' in forge) {
    step('CI fails, and the worker mends what it complains of');
    await forge.ci(head, 'failure', ciFailure);
    quote(`CI, on #${pull.number}`, ciFailure);
    head = await commitAfter(head);
  }

  step('The owner asks for a change, without mentioning Steward');
  await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'Nearly there.', comments: [remark] });
  quote(`owner, on #${pull.number}, at ${remark.path}:${remark.line}`, remark.text);

  step('The review wakes the ticket, and the worker goes on in the same session');
  head = await commitAfter(head);
  if ('ci' in forge) await forge.ci(head, 'success');

  step('The owner approves and merges, and the ticket ends');
  await owner.review(pull, { verdict: 'APPROVE' });
  await owner.merge(pull);
  await follower.until('the ticket to end as merged', ({ outcome }) => outcome === 'merged');
  await showGuide();

  step(`The ledger keeps the whole chain: steward show ${id}`);
  detail((await steward.run('show', id)).trimEnd());
  return id;
}
