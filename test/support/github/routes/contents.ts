import { basename } from 'node:path/posix';
import { z } from 'zod';
import { found, ok, refuse, type Answer } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { encodePath } from '../json/repository.ts';
import { noticePush } from '../state/pulls.ts';
import type { Repository } from '../state/repository.ts';

const change = z.object({ message: z.string(), branch: z.string().optional(), sha: z.string().optional() });

/** The entry at a path; with a slash at its end, the entries in that directory. */
function entries({ git, apiUrl }: Repository, commit: string, at: string) {
  const listing = git.attempt(['ls-tree', '--long', '-z', commit, '--', at]).stdout.toString();
  return [...listing.matchAll(/\d+ (\w+) (\w+) +(\S+)\t([^\0]+)\0/g)].map(([, kind, sha, size, path]) => {
    const url = `${apiUrl}/contents/${encodePath(path)}?ref=${commit}`;
    return {
      ...{ type: kind === 'tree' ? 'dir' : 'file', name: basename(path), path, sha, size: Number(size) || 0 },
      ...{
        url,
        git_url: null,
        html_url: null,
        download_url: null,
        _links: { self: url, git: null, html: null },
      },
    };
  });
}

function commitFile(call: Call, input: z.infer<typeof change>, content: Buffer | null): Answer {
  const { repository, actor, params } = call;
  call.require('write');
  const { branch = repository.defaultBranch, message } = input;
  const parent = repository.branches.get(branch);
  if (!parent && !repository.isEmpty) refuse(404, `Branch ${branch} not found`);
  const [old] = parent ? entries(repository, parent, params.path) : [];
  if (!old && !content) refuse(404, 'Not Found');
  if (old && !input.sha) refuse(422, 'Invalid request.\n\n"sha" wasn\'t supplied.');
  if (old && old.sha !== input.sha) refuse(409, `${params.path} does not match ${input.sha}`);
  const sha = repository.git.commit(
    branch,
    { [params.path]: content },
    { login: actor.login, message, parent },
  );
  noticePush(repository, actor);
  const [{ name, path, sha: blob, size } = {}] = entries(repository, sha, params.path);
  const json = { content: content && { name, path, sha: blob, size }, commit: { sha, message } };
  return { status: old ? 200 : 201, json };
}

export const contentRoutes: Routes = {
  'GET /repos/{owner}/{repo}/contents/{path}': (call) => {
    const { repository } = call;
    const commit = call.commit(call.query.ref ?? repository.defaultBranch, 404);
    const path = call.params.path.replace(/\/$/, '');
    const entry = found(entries(repository, commit, path).at(0));
    if (entry.type === 'dir') return ok(entries(repository, commit, `${path}/`));
    const raw = found(repository.git.read(commit, path));
    if (call.incoming.accept?.includes('.raw')) return { status: 200, raw };
    return ok({ ...entry, encoding: 'base64', content: raw.toString('base64').replace(/.{1,60}/g, '$&\n') });
  },

  'PUT /repos/{owner}/{repo}/contents/{path}': (call) => {
    const input = call.input('Content', change.extend({ content: z.string() }));
    return commitFile(call, input, Buffer.from(input.content, 'base64'));
  },

  'DELETE /repos/{owner}/{repo}/contents/{path}': (call) =>
    commitFile(call, call.input('Content', change), null),
};
