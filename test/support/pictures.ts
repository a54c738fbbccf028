import { crc32, deflateSync } from 'node:zlib';

function chunk(type: string, data: Buffer) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** A black PNG. Its size tells one from another. */
export function png(width = 8, height = 8) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', header),
    chunk('IDAT', deflateSync(Buffer.alloc((width + 1) * height))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

export const asImage = (bytes: Buffer) => ({ mimeType: 'image/png', data: bytes.toString('base64') });

/** Uploads a file to an issue or a comment, on the GitHub stand-in or a real Gitea. Gives its address. */
export async function uploadTo(forge, { number, id }, bytes: Buffer) {
  if (forge.storage) return forge.storage.upload(bytes);
  const body = new FormData();
  body.set('attachment', new Blob([bytes]), 'shot.png');
  const post = number ? number : `comments/${id}`;
  const response = await fetch(`${forge.url}/api/v1/repos/${forge.repository}/issues/${post}/assets`, {
    method: 'POST',
    headers: { authorization: `token ${forge.tokens.owner}` },
    body,
  });
  return (await response.json()).browser_download_url;
}
