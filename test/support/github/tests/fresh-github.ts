import { startGitHub, type GitHub } from '../index.ts';

export const REPO = '/repos/acme/docs';

/** The stand-in of the running test. */
export let github: GitHub;

export function useFreshGitHub() {
  beforeEach(async () => {
    github = await startGitHub();
  });
  afterEach(() => github.close());
}

/** A plain HTTP call, such as `call('GET issues')`. A path without a leading slash is below the repository. */
export async function call(line: string, input?: unknown, { as = 'steward-bot', headers = {} } = {}) {
  const [method, path] = line.split(' ');
  const response = await fetch(new URL(path, `${github.url}${REPO}/`), {
    method,
    headers: { authorization: `Bearer token-${as}`, ...headers },
    body: input === undefined ? undefined : JSON.stringify(input),
    redirect: 'manual',
  });
  const text = await response.text();
  const json = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, json };
}

export const get = async (path: string, as?: string) => (await call(`GET ${path}`, undefined, { as })).json;

export const statusOf = async (line: string, input?: unknown, as?: string) =>
  (await call(line, input, { as })).status;

/** One field of each item in a list. */
export const listed = async (path: string, field: string, as?: string) =>
  (await get(path, as)).map((item: Record<string, unknown>) => item[field]);
