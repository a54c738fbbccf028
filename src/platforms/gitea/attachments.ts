import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import { download, uuid } from '../shared/attachments.ts';
import { nothingOn, wellFormed } from '../shared/forge-error.ts';
import { onThread } from '../shared/threads.ts';
import { openWebFetch } from '../shared/web-fetch.ts';
import type { GiteaClient } from './client.ts';
import { strictly } from './reader.ts';
import { commentIdAt, readReviews } from './reviews.ts';

const attachmentPath = new RegExp(`/attachments/(${uuid})$`);
const asset = z.object({ uuid: z.string() });
const holder = z.object({ assets: z.array(asset).nullish(), pull_request: z.object({}).nullish() });
/** Of the review comments that name an upload. The first is the one that brought it, as a rule. */
const holdersTried = 3;

/** One address serves every repository's uploads, so the thread must list this one before the token is used on it. */
export async function openAttachment(
  client: GiteaClient,
  thread: ThreadId,
  address: string,
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array> | undefined> {
  const { url, token } = client.api;
  const home = client.repository.html_url;
  const written = URL.parse(address, `${home}/`);
  const isHere = [url, home].some((known) => new URL(known).origin === written?.origin);
  const id = isHere ? attachmentPath.exec(written?.pathname ?? '')?.[1] : undefined;
  if (!id || !(await onThread(client, thread, (number) => holds(client, number, id, signal))))
    return undefined;
  const headers = { authorization: `token ${token}` };
  return download(openWebFetch(), `${url}/attachments/${id}`, { headers, signal });
}

async function holds(client: GiteaClient, number: number, id: string, signal: AbortSignal): Promise<boolean> {
  const lists = ({ assets }: z.infer<typeof holder>): boolean =>
    assets?.some((one) => one.uuid === id) ?? false;
  const issue = await client.get(holder, `issues/${number}`, { signal });
  if (lists(issue)) return true;
  if (wellFormed(holder, await client.listOnce(`issues/${number}/comments`, { signal })).some(lists))
    return true;
  if (!issue.pull_request) return false;

  const { reviews, inlines } = await readReviews(client, { ...strictly, reading: { signal } }, number);
  const naming = [...reviews, ...inlines].filter(({ body }) => body.includes(id)).slice(0, holdersTried);
  for (const comment of naming.flatMap(({ html_url }) => commentIdAt(html_url) ?? [])) {
    const assets = await client
      .get(holder.shape.assets, `issues/comments/${comment}/assets`, { signal })
      .catch(nothingOn(404));
    if (lists({ assets })) return true;
  }
  return false;
}
