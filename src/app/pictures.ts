// The pictures in people's messages, on their way to a model.
import { imageDimensionsFromData } from 'image-dimensions';
import { messageOf } from '../domain/message-of.ts';
import {
  distinctPictures,
  type Image,
  type Picture,
  pictureLimits as limits,
  type PictureLink,
  type ShownPictures,
} from '../domain/picture.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { Trigger } from '../domain/trigger.ts';
import { picturesIn } from '../intake/pictures.ts';
import type { Conversation } from '../prompts/facts.ts';
import { type PictureOutcome, picturesText } from '../prompts/pictures.ts';
import { type AppContext, sourceFor } from './context.ts';

const timeLimit = 20_000;
/** What every provider that takes images takes. */
const types = ['png', 'jpeg', 'gif', 'webp'];
const megabytes = (bytes: number): string => `${bytes / 1e6} MB`;

function placed(
  thread: ThreadId,
  texts: readonly string[],
  attached: readonly PictureLink[] = [],
): Picture[] {
  const written = texts.flatMap(picturesIn);
  // A pasted picture is among the attachments too.
  const others = attached.filter(({ address }) => !written.some((link) => link.address.endsWith(address)));
  return [...written, ...others].map((link) => ({ ...link, thread }));
}

export function picturesOfTrigger(trigger: Trigger): Picture[] {
  if (trigger.kind !== 'message') return [];
  const { thread, text, review, attached } = trigger;
  return placed(thread, [text, ...(review?.comments ?? []).map((comment) => comment.text)], attached);
}

/** The request's own come first, then those of the thread's opening, then the newest. Bots' are mostly badges. */
export function picturesOfRequest(request: Trigger, { remarks }: Conversation): Picture[] {
  const ofThread = [...remarks.slice(0, 1), ...remarks.slice(1).reverse()].flatMap(
    ({ author, own, text, attached }) =>
      own || author.kind === 'bot' || text === undefined ? [] : placed(request.thread, [text], attached),
  );
  return distinctPictures([...picturesOfTrigger(request), ...ofThread]);
}

/** It never fails: of a picture that cannot be had, the model is told why. */
export async function showPictures(
  app: AppContext,
  pictures: readonly Picture[],
  takesImages: boolean,
): Promise<ShownPictures> {
  const fetched = await Promise.all(
    distinctPictures(pictures).map(async (picture) => ({
      picture,
      found: takesImages ? await fetchPicture(app, picture) : 'your agent takes no images',
    })),
  );
  const images: Image[] = [];
  let total = 0;
  const outcomes = fetched.map(({ picture, found }): PictureOutcome => {
    if (typeof found === 'string') return { ...picture, unseen: found };
    if (images.length === limits.shown || total + found.bytes.length > limits.totalBytes) {
      const unseen = `a prompt holds at most ${limits.shown} images and ${megabytes(limits.totalBytes)}`;
      return { ...picture, unseen };
    }
    total += found.bytes.length;
    images.push({ mimeType: found.mimeType, data: found.bytes.toString('base64') });
    return picture;
  });
  return { text: app.redact(picturesText(outcomes)), images };
}

/** Gives the reason if there is nothing to show. */
async function fetchPicture(
  app: AppContext,
  { thread, address }: Picture,
): Promise<{ mimeType: string; bytes: Buffer } | string> {
  const chunks: Uint8Array[] = [];
  try {
    const signal = AbortSignal.timeout(timeLimit);
    const body = await sourceFor(app, thread).openAttachment?.(thread, address, signal);
    if (!body) return 'only pictures that were uploaded to this thread are fetched';
    let size = 0;
    for await (const chunk of body) {
      size += chunk.length;
      if (size > limits.bytes) return `it is larger than ${megabytes(limits.bytes)}`;
      chunks.push(chunk);
    }
  } catch (error) {
    app.log.warn(`A picture on ${thread} could not be fetched: ${app.redact(messageOf(error))}`);
    return 'it could not be fetched';
  }
  const bytes = Buffer.concat(chunks);
  const { type = '', width = 0, height = 0 } = imageDimensionsFromData(bytes) ?? {};
  if (!types.includes(type) || width * height === 0) return 'it is no PNG, JPEG, GIF or WebP image';
  if (Math.max(width, height) > limits.pixels) return `it is larger than ${limits.pixels} pixels a side`;
  return { mimeType: `image/${type}`, bytes };
}
