import { invalid, ok } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { shown } from '../http/lists.ts';
import { commentsOn, issueJson } from '../json/issues.ts';
import { sameName, type Thread } from '../state/records.ts';

const KINDS: Record<string, boolean> = { issue: false, pr: true, 'pull-request': true };

function refuseQuery(message: string): never {
  invalid('Search', { field: 'q', code: 'invalid', message });
}

/** As on GitHub, several `repo:` add up, none means every repository, and a former name is not followed. */
function threadsFor(call: Call, terms: string[]): Thread[] {
  const given = (name: string) => terms.flatMap((term) => new RegExp(`^${name}:(.+)`).exec(term)?.[1] ?? []);
  const kind = given('is').find((value) => value in KINDS);
  if (!kind) refuseQuery("Query must include 'is:issue' or 'is:pull-request'");
  const named = given('repo').map(
    (name) =>
      call.visibleRepositories.find(({ fullName }) => sameName(fullName, name)) ??
      refuseQuery('The listed users and repositories cannot be searched.'),
  );
  const words = terms
    .filter((term) => !/^(repo|is|state):/.test(term))
    .map((term) => term.replaceAll('"', '').toLowerCase());
  if (words.join(' ').length > 256) refuseQuery('The search is longer than 256 characters.');
  return (named.length > 0 ? named : call.visibleRepositories)
    .flatMap(({ threads }) => shown(call, threads))
    .filter((thread) => !thread.gone && Boolean(thread.pull) === KINDS[kind])
    .filter((thread) => given('state').every((state) => state === (thread.closed ? 'closed' : 'open')))
    .filter((thread) => {
      const text = [thread.title, thread.body, ...commentsOn(thread).map(({ body }) => body)].join('\n');
      return words.every((word) => text.toLowerCase().includes(word));
    });
}

export const searchRoutes: Routes = {
  'GET /search/issues': (call) => {
    const found = threadsFor(call, call.query.q?.match(/"[^"]*"|\S+/g) ?? []).reverse();
    const items = found
      .slice(0, Number(call.query.per_page ?? 30))
      .map((thread) => ({ ...issueJson(thread), score: 1 }));
    return ok({ total_count: found.length, incomplete_results: false, search_type: 'lexical', items });
  },
};
