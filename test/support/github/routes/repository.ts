import { z } from 'zod';
import { created, found, noContent, ok, refuse } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { page } from '../http/lists.ts';
import { nodeId } from '../json/accounts.ts';
import { commitJson, encodePath, permissionsJson, repositoryJson } from '../json/repository.ts';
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

export const repositoryRoutes: Routes = {
  'GET /repos/{owner}/{repo}': ({ repository, incoming }) => {
    // An App is no collaborator, whatever its installation may do.
    const collaborator = incoming.proof === 'installation' ? undefined : incoming.viewer;
    return ok({ ...repositoryJson(repository), permissions: permissionsJson(repository, collaborator) });
  },

  'POST /repos/{owner}/{repo}/forks': ({ world, repository, actor }) => ({
    status: 202,
    json: repositoryJson(world.fork(repository, actor)),
  }),

  'GET /repos/{owner}/{repo}/branches': (call) =>
    page(call, [...call.repository.branches], ([name, sha]) => ({
      name,
      commit: { sha, url: `${call.repository.apiUrl}/commits/${sha}` },
      protected: false,
    })),

  'GET /repos/{owner}/{repo}/branches/{branch}': ({ repository, params: { branch } }) => {
    const sha = repository.branches.get(branch) ?? refuse(404, 'Branch not found');
    const self = `${repository.apiUrl}/branches/${encodePath(branch)}`;
    return ok({
      name: branch,
      commit: commitJson(repository, repository.git.log('-1', sha)[0]),
      protected: false,
      protection: { enabled: false },
      protection_url: `${self}/protection`,
      _links: { self, html: `${repository.webUrl}/tree/${encodePath(branch)}` },
    });
  },

  'GET /repos/{owner}/{repo}/git/ref/{ref}': ({ repository, params }) => {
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

  'DELETE /repos/{owner}/{repo}/git/refs/{ref}': (call) => {
    const { repository } = call;
    const ref = `refs/${call.params.ref}`;
    if (!repository.resolve(ref)) refuse(422, 'Reference does not exist');
    if (ref === `refs/heads/${repository.defaultBranch}`) refuse(422, 'Cannot delete the default branch');
    updateRef(call, ref, null);
    return noContent;
  },
};
