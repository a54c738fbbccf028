import type { ThreadId } from './thread.ts';

/** How a message refers to a picture. Its writer chose both, so neither is trusted. */
export interface PictureLink {
  readonly address: string;
  readonly alt: string;
}

export interface Picture extends PictureLink {
  /** Where it was posted. */
  readonly thread: ThreadId;
}

export interface Image {
  readonly mimeType: string;
  /** Base64. */
  readonly data: string;
}

/** What is added to a prompt: the images, and words that tell of each picture, seen or not. */
export interface ShownPictures {
  readonly text: string;
  readonly images: readonly Image[];
}

/** For one prompt. Providers take 5 MB of base64 and 8,000 pixels a side, at most. */
export const pictureLimits = {
  listed: 12,
  shown: 6,
  bytes: 3_750_000,
  totalBytes: 8_000_000,
  pixels: 8000,
  altLength: 200,
};

/** The first of each address, up to the limit. */
export function distinctPictures(pictures: readonly Picture[]): Picture[] {
  const byAddress = new Map<string, Picture>();
  for (const picture of pictures) {
    if (byAddress.size < pictureLimits.listed && !byAddress.has(picture.address))
      byAddress.set(picture.address, picture);
  }
  return [...byAddress.values()];
}
