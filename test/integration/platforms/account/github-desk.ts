// The stand-in GitHub and the desk of the test that runs now, which `open` and `start` replace.
import { type GitHub, startGitHub } from '../../../support/github/index.ts';
import { accountOn } from '../github/stage.ts';
import { AccountDesk } from './desk.ts';

export let github: GitHub;
export let desk: AccountDesk | undefined;

export const open = async () => void ([github, desk] = [await startGitHub(), undefined]);

export async function close() {
  await desk?.close();
  await github.close();
}

export const start = async (options = {}) =>
  (desk = await AccountDesk.start(await accountOn(github, { repositories: ['acme/*'], ...options }), desk));

export const addMany = (count, owner = 'acme') =>
  Array.from({ length: count }, (_, index) => github.addRepository(`${owner}/lib-${index}`));

export const ask = (handle, words) => handle.as('owner').openIssue(`@steward-bot ${words}`);

export function withResolvers() {
  let resolve;
  return { promise: new Promise((done) => (resolve = done)), resolve };
}
