import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { gitEnvironment } from '../state/git.ts';
import { noticePush } from '../state/pulls.ts';
import type { Credential } from '../state/records.ts';
import type { World } from '../state/world.ts';
import type { Answer } from './answer.ts';

export const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

export interface GitRequest {
  request: Request;
  body: Buffer;
  credential: Credential;
  /** A ruleset's words, with which to reject a push. */
  refusal?: string;
}

function parseCgi(output: Buffer): Answer {
  const end = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, end).toString().split('\r\n');
  const { status = '200', ...headers } = Object.fromEntries(
    lines.map((line) => line.split(': ')).map(([name, value]) => [name.toLowerCase(), value]),
  );
  return { status: parseInt(status), headers, raw: output.subarray(end + 4) };
}

/** Git's smart HTTP protocol, by `git http-backend`. Anyone may fetch from a public repository. */
export async function serveGit(
  world: World,
  { request, body, credential, refusal }: GitRequest,
): Promise<Answer> {
  const url = new URL(request.url);
  const [, name = '', action] = GIT_PATH.exec(url.pathname) ?? [];
  const pushes = [action, url.searchParams.get('service')].includes('git-receive-pack');
  const { viewer, covers } = credential;
  const repository = world.repository(decodeURI(name));
  const isVisible = repository?.isVisibleTo(credential);
  if (!viewer && (pushes || !isVisible || request.headers.has('authorization'))) {
    const headers = { 'www-authenticate': 'Basic realm="GitHub"' };
    return { status: 401, headers, raw: 'Invalid username or token.' };
  }
  if (!repository || !isVisible) return { status: 404, raw: 'Repository not found.' };
  if (pushes && repository.settings.archived)
    return { status: 403, raw: 'This repository was archived so it is read-only.' };
  if (pushes && (!repository.allows(viewer, 'write') || covers?.(repository) === false)) {
    return { status: 403, raw: `Permission to ${repository.fullName}.git denied to ${viewer?.login}.` };
  }
  const env = {
    ...gitEnvironment,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROJECT_ROOT: repository.git.directory,
    GIT_PROTOCOL: request.headers.get('git-protocol') ?? undefined,
    PATH_INFO: `/${action}`,
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers.get('content-type') ?? undefined,
    HTTP_CONTENT_ENCODING: request.headers.get('content-encoding') ?? undefined,
    REMOTE_USER: viewer?.login,
    RULESET_REFUSAL: refusal,
  };
  const backend = promisify(execFile)('git', ['http-backend'], {
    env,
    encoding: 'buffer',
    maxBuffer: Infinity,
  });
  // A backend that rejects a request stops reading it and exits with an error, after giving its answer.
  backend.child.stdin?.on('error', () => {}).end(body);
  const { stdout } = await backend.catch((failure: { stdout: Buffer }) => failure);
  if (viewer && action === 'git-receive-pack') noticePush(repository, viewer);
  return parseCgi(stdout);
}
