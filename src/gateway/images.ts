// Nothing tells which models take images. One that refuses a request for them gets it again without.
import { parseJson } from '../domain/parse-json.ts';
import { asFields, asText } from './json.ts';

const words = '[There is a picture here, which you cannot see: the model did not take it.]';
/** A media type as a value of its own or in a data address. In a message's text its quotes would be escaped. */
const mediaType = /"(?:data:)?image\/\w+[";]/;

export interface ImagelessBody {
  readonly body: Buffer;
  readonly images: number;
}

/** A request with words in place of each image. Nothing if it has none. */
export function withoutImages(body: Buffer): ImagelessBody | undefined {
  if (!body.includes('image/')) return undefined;
  const text = body.toString();
  if (!mediaType.test(text)) return undefined;
  let images = 0;
  const json = JSON.stringify(parseJson(text), (_, value: unknown) => {
    const instead = wordsForImage(value);
    if (instead) images += 1;
    return instead ?? value;
  });
  return images > 0 ? { body: Buffer.from(json), images } : undefined;
}

function wordsForImage(part: unknown): object | undefined {
  const { type, source, image_url, inlineData } = asFields(part);
  if ((type === 'image' && source) || (type === 'image_url' && image_url))
    return { type: 'text', text: words };
  if (type === 'input_image') return { type: 'input_text', text: words };
  return asText(asFields(inlineData).mimeType)?.startsWith('image/') ? { text: words } : undefined;
}

/** OpenRouter says so with a 404, and local servers with a 500. */
export function mayRefuseImages(status: number, answer: string): boolean {
  if ([400, 413, 415, 422].includes(status)) return true;
  return [404, 500].includes(status) && /image|vision|multimodal/i.test(answer);
}
