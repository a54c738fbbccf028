import { z } from 'zod';
import { created, found, invalid, noContent, ok, redirect, refuse } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { page } from '../http/lists.ts';
import { nodeId } from '../json/accounts.ts';
import { commitJson, encodePath } from '../json/repository.ts';
import { renameBranch } from '../state/branches.ts';
import { noticePush } from '../state/pulls.ts';
import type { Repository } from '../state/repository.ts';

function refJson({ apiUrl }: Repository, ref: string, sha: string) {
  const object = { type: 'commit', sha, url: `${apiUrl}/git/commits/${sha}` };
  return { ref, node_id: nodeId('REF', ref), url: `${apiUrl}/git/${encodePath(ref)}`, object };
}

function updateRef(call: Call, ref: string, sha: string | null) {
  const { repository } = call;
  call.require('write');
  if (ref.startsWith('refs/pull/')) refuse(422, 'refs/pull/* is read-only.');
  const { status } = repository.git.attempt(['update-ref', ...(sha ? [ref, sha] : ['-d', ref])]);
  if (status !== 0) refuse(422, `${ref} is not a valid ref name.`);
  noticePush(repository, call.actor);
}

export function refuseIfEmpty(repository: Repository) {
  if (repository.isEmpty) refuse(409, 'Git Repository is empty.');
}

function branchJson(repository: Repository, branch: string) {
  const sha = repository.branches.get(branch) ?? refuse(404, 'Branch not found');
  const self = `${repository.apiUrl}/branches/${encodePath(branch)}`;
  return {
    name: branch,
    commit: commitJson(repository, repository.git.log('-1', sha)[0]),
    protected: false,
    protection: { enabled: false },
    protection_url: `${self}/protection`,
    _links: { self, html: `${repository.webUrl}/tree/${encodePath(branch)}` },
  };
}

export const branchRoutes: Routes = {
  'GET /repos/{owner}/{repo}/branches': (call) =>
    page(call, [...call.repository.branches], ([name, sha]) => ({
      name,
      commit: { sha, url: `${call.repository.apiUrl}/commits/${sha}` },
      protected: false,
    })),

  'GET /repos/{owner}/{repo}/branches/{branch}': ({ repository, params: { branch } }) => {
    const renamed = !repository.branches.has(branch) && repository.renamedBranches.get(branch);
    if (renamed) redirect(301, `${repository.apiUrl}/branches/${encodePath(renamed)}`);
    return ok(branchJson(repository, branch));
  },

  'POST /repos/{owner}/{repo}/branches/{branch}/rename': (call) => {
    const [{ repository }, { branch }] = [call, call.params];
    call.require(branch === repository.defaultBranch ? 'admin' : 'write');
    if (!repository.branches.has(branch)) refuse(404, 'Branch not found');
    const { new_name: name } = call.input('Branch', z.object({ new_name: z.string().min(1) }));
    if (repository.branches.has(name)) invalid('Branch', { message: 'New branch already exists' });
    renameBranch(repository, branch, name, call.actor);
    return created(branchJson(repository, name));
  },

  'GET /repos/{owner}/{repo}/git/ref/{ref}': ({ repository, params }) => {
    refuseIfEmpty(repository);
    const ref = `refs/${params.ref}`;
    return ok(refJson(repository, ref, found(repository.resolve(ref))));
  },

  'POST /repos/{owner}/{repo}/git/refs': (call) => {
    const { ref, sha } = call.input(
      'Reference',
      z.object({ ref: z.string().startsWith('refs/'), sha: z.string() }),
    );
    if (call.repository.resolve(ref)) refuse(422, 'Reference already exists');
    const commit = call.commit(sha);
    updateRef(call, ref, commit);
    return created(refJson(call.repository, ref, commit));
  },

  'PATCH /repos/{owner}/{repo}/git/refs/{ref}': (call) => {
    const { repository } = call;
    const ref = `refs/${call.params.ref}`;
    const input = call.input('Reference', z.object({ sha: z.string(), force: z.boolean().default(false) }));
    const before = repository.resolve(ref) ?? refuse(422, 'Reference does not exist');
    const sha = call.commit(input.sha);
    if (!input.force && repository.git.mergeBase(before, sha) !== before)
      refuse(422, 'Update is not a fast forward');
    updateRef(call, ref, sha);
    return ok(refJson(repository, ref, sha));
  },

  'DELETE /repos/{owner}/{repo}/git/refs/{ref}': (call) => {
    const { repository } = call;
    const ref = `refs/${call.params.ref}`;
    if (!repository.resolve(ref)) refuse(422, 'Reference does not exist');
    if (ref === `refs/heads/${repository.defaultBranch}`) refuse(422, 'Cannot delete the default branch');
    updateRef(call, ref, null);
    return noContent;
  },
};
