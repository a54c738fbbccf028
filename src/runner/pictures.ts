import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { ShownPictures } from '../domain/picture.ts';

/** Fetches a prompt's pictures, once it is known whether the agent takes images. */
export type FetchPictures = (takesImages: boolean) => Promise<ShownPictures>;

export function withPictures(prompt: string, pictures: ShownPictures | undefined): string {
  return pictures ? `${prompt}\n\n${pictures.text}` : prompt;
}

export function promptBlocks(prompt: string, pictures: ShownPictures | undefined): ContentBlock[] {
  return [
    { type: 'text', text: withPictures(prompt, pictures) },
    ...(pictures?.images ?? []).map((image) => ({ type: 'image', ...image }) as const),
  ];
}
