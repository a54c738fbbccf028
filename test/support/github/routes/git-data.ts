import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { created, refuse } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { nodeId } from '../json/accounts.ts';
import type { Git } from '../state/git.ts';

const entry = z.object({
  path: z.string(),
  mode: z.enum(['100644', '100755', '040000', '160000', '120000']),
  type: z.enum(['blob', 'tree', 'commit']),
  sha: z.string().nullish(),
  content: z.string().optional(),
});

const signer = z.object({ name: z.string(), email: z.string() }).optional();

const SIGNATURE = '-----BEGIN PGP SIGNATURE-----\n\nc3RhbmQtaW4=\n-----END PGP SIGNATURE-----';

const store = (git: Git, type: string, content: Buffer) =>
  git.run(['hash-object', '-w', '-t', type, '--stdin'], { input: content }).trim();

const has = (git: Git, type: string, sha: string) =>
  git.attempt(['cat-file', '-t', sha]).stdout.toString().trim() === type;

function writableGit(call: Call): Git {
  call.require('write');
  return call.repository.branches.size > 0 ? call.repository.git : refuse(409, 'Git Repository is empty.');
}

function indexLine(git: Git, { path, mode, type, sha, content }: z.infer<typeof entry>) {
  if ((sha === undefined) === (content === undefined)) {
    refuse(422, 'Must supply either tree.sha or tree.content. Request will be rejected if both are present.');
  }
  if (sha === null) return `0 ${'0'.repeat(40)}\t${path}\0`;
  if (sha && type === 'blob' && !has(git, type, sha)) refuse(422, `tree.sha ${sha} is not a valid blob`);
  return `${mode} ${sha ?? store(git, 'blob', Buffer.from(content ?? ''))}\t${path}\0`;
}

export const gitDataRoutes: Routes = {
  'POST /repos/{owner}/{repo}/git/blobs': (call) => {
    const git = writableGit(call);
    const blob = z.object({ content: z.string(), encoding: z.enum(['utf-8', 'base64']).default('utf-8') });
    const { content, encoding } = call.input('Blob', blob);
    const sha = store(git, 'blob', Buffer.from(content, encoding));
    return created({ sha, url: `${call.repository.apiUrl}/git/blobs/${sha}` });
  },

  'POST /repos/{owner}/{repo}/git/trees': (call) => {
    const git = writableGit(call);
    const input = call.input(
      'Tree',
      z.object({ base_tree: z.string().optional(), tree: z.array(entry).min(1) }),
    );
    if (input.base_tree && !has(git, 'tree', input.base_tree))
      refuse(422, 'base_tree is not a valid tree oid');
    const env = { GIT_INDEX_FILE: join(git.directory, 'api-index') };
    rmSync(env.GIT_INDEX_FILE, { force: true });
    git.run(['read-tree', input.base_tree ?? '--empty'], { env });
    const lines = Buffer.from(input.tree.map((one) => indexLine(git, one)).join(''));
    git.run(['update-index', '-z', '--index-info'], { env, input: lines });
    const sha = git.run(['write-tree'], { env }).trim();
    return created({ sha, url: `${call.repository.apiUrl}/git/trees/${sha}`, truncated: false, tree: [] });
  },

  'POST /repos/{owner}/{repo}/git/commits': (call) => {
    const git = writableGit(call);
    const { actor, repository, world } = call;
    const { message, tree, parents, ...given } = call.input(
      'Commit',
      z.object({
        ...{ message: z.string(), tree: z.string(), parents: z.array(z.string()).default([]) },
        ...{ author: signer, committer: signer },
      }),
    );
    if (!has(git, 'tree', tree)) refuse(422, 'Tree SHA does not exist');
    if (!parents.every((parent) => has(git, 'commit', parent))) {
      refuse(422, 'Parent SHA does not exist or is not a commit object');
    }

    const verified = call.incoming.proof === 'installation' && !given.author && !given.committer;
    const host = new URL(world.url).hostname;
    const author = given.author ?? {
      name: actor.login,
      email: `${actor.id}+${actor.login}@users.noreply.${host}`,
    };
    const committer = verified ? { name: 'GitHub', email: `noreply@${host}` } : (given.committer ?? author);
    const now = `${Math.floor(Date.now() / 1000)} +0000`;
    const head = [
      `tree ${tree}`,
      ...parents.map((parent) => `parent ${parent}`),
      `author ${author.name} <${author.email}> ${now}`,
      `committer ${committer.name} <${committer.email}> ${now}`,
    ].join('\n');
    const signature = verified ? `\ngpgsig ${SIGNATURE.replaceAll('\n', '\n ')}` : '';
    const sha = store(git, 'commit', Buffer.from(`${head}${signature}\n\n${message}`));

    const links = (id: string) => ({
      sha: id,
      url: `${repository.apiUrl}/git/commits/${id}`,
      html_url: `${repository.webUrl}/commit/${id}`,
    });
    const [commit] = git.log('-1', sha);
    return created({
      ...links(sha),
      ...{ node_id: nodeId('C', sha), message, author: commit.author, committer: commit.committer },
      tree: { sha: tree, url: `${repository.apiUrl}/git/trees/${tree}` },
      parents: parents.map(links),
      verification: verified
        ? {
            verified,
            reason: 'valid',
            signature: SIGNATURE,
            payload: `${head}\n\n${message}`,
            verified_at: commit.committer.date,
          }
        : { verified, reason: 'unsigned', signature: null, payload: null, verified_at: null },
    });
  },
};
