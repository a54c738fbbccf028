import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import { download, uuid } from '../shared/attachments.ts';
import { wellFormed } from '../shared/forge-error.ts';
import { text } from '../shared/items.ts';
import { onThread } from '../shared/threads.ts';
import type { Client } from './client.ts';

/** Today's form, the one that names a repository, and an Enterprise Server's. */
const uploadPath = new RegExp(
  String.raw`^/(?:user-attachments/assets|([^/]+/[^/]+)/assets/\d+|storage/user/\d+/files)/(${uuid})$`,
);
/** Uploads from before 2023, which anyone may read. */
const oldUpload = /^https:\/\/user-images\.githubusercontent\.com\/\d+\/[\w.-]+$/;
const signedHost = 'private-user-images.githubusercontent.com';

const rendered = z.object({ body_html: text, pull_request: z.object({}).nullish() });

/** No token goes to an upload's address. A public repository gets only what anyone could fetch. */
export async function openAttachment(
  client: Client,
  thread: ThreadId,
  address: string,
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array> | undefined> {
  const { html_url, full_name, private: isPrivate } = client.repository;
  const home = new URL(html_url);
  if (home.host === 'github.com' && oldUpload.test(address))
    return download(client.fetch, address, { signal });

  const written = URL.parse(address);
  if (written?.origin !== home.origin) return undefined;
  const [path, repository = full_name, id] = uploadPath.exec(written.pathname) ?? [];
  if (!id || repository.toLowerCase() !== full_name.toLowerCase()) return undefined;
  const url = isPrivate
    ? await onThread(client, thread, (number) => signedAddress(client, number, id, signal))
    : home.origin + path;
  return url === undefined ? undefined : download(client.fetch, url, { signal });
}

/** In a private repository, GitHub's rendering of the post has an address that works for five minutes. */
async function signedAddress(
  client: Client,
  number: number,
  id: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const home = new URL(client.repository.html_url);
  const storage = `https://${home.host === 'github.com' ? signedHost : `media.${home.host}`}`;
  const isSigned = ({ origin, pathname, search }: URL): boolean =>
    (origin === storage || (origin === home.origin && uploadPath.test(pathname))) &&
    pathname.includes(id) &&
    search !== '';
  const signedIn = (posts: readonly z.infer<typeof rendered>[]): string | undefined =>
    posts
      .flatMap(({ body_html }) => [...body_html.matchAll(/<img\s[^<>]*?\bsrc="([^"]*)"/g)])
      .map(([, source = '']) => URL.parse(source.replaceAll('&amp;', '&')))
      .find((url) => url && isSigned(url))?.href;

  const reading = { signal, fresh: true, accept: 'application/vnd.github.full+json' };
  const issue = await client.get(rendered, `issues/${number}`, reading);
  let found = signedIn([issue]);
  const ofPull = issue.pull_request ? [`pulls/${number}/comments`, `pulls/${number}/reviews`] : [];
  for (const path of [`issues/${number}/comments`, ...ofPull])
    found ??= signedIn(wellFormed(rendered, await client.list(path, reading)));
  return found;
}
