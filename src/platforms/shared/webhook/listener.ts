import { isUtf8 } from 'node:buffer';
import { createServer } from 'node:http';
import { verify } from '@octokit/webhooks-methods';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { serveHttp } from '../../listen.ts';
import type { AccountAdapter } from '../account/adapter.ts';
import type { WebhookOptions } from '../connection.ts';

const megabytes = 5;
/** The forge itself has given up on a delivery by then. */
const slowestDelivery = 30_000;

type ForgeNames = Pick<AccountAdapter, 'name' | 'title'>;
/** Says whether a signed delivery calls for a read. Throws if it is malformed. */
type DeliveryTaker = (event: string, payload: unknown) => boolean;

export function listenForWebhooks(
  forge: ForgeNames,
  { host, port, secret }: WebhookOptions,
  take: DeliveryTaker,
): Promise<{ close(): Promise<void> }> {
  const server = createServer({ requestTimeout: slowestDelivery, headersTimeout: slowestDelivery });
  const address = { host, port, purpose: 'listen for webhooks', section: `${forge.name}.webhook` };
  return serveHttp(server, routes(forge, secret, take), address);
}

function routes({ name: source, title }: ForgeNames, secret: string, take: DeliveryTaker): Hono {
  const limit = bodyLimit({
    maxSize: megabytes * 1024 * 1024,
    onError: (context) => context.text(`The body is over ${megabytes} MB.`, 413),
  });
  return new Hono()
    .post(`/${source}`, limit, async ({ req, text }) => {
      const signature = req.header('x-hub-signature-256');
      const body = signature && (await signedText(Buffer.from(await req.arrayBuffer()), secret, signature));
      if (!body)
        return text(`Bad signature. The secret must be that of ${source.toUpperCase()}_WEBHOOK_SECRET.`, 401);

      // A repository's webhook sends a form unless it is set to JSON.
      const json = body.startsWith('payload=') ? (new URLSearchParams(body).get('payload') ?? '') : body;
      const isNews = take(req.header(`x-${source}-event`) ?? '', JSON.parse(json));
      return text(isNews ? 'Steward will read it.' : 'Nothing for Steward to read.', 202);
    })
    .onError((_, context) => context.text(`This is not a whole delivery from ${title}.`, 400));
}

/** `verify` takes text, and only well-formed UTF-8 turns back into the very bytes that arrived. */
async function signedText(bytes: Buffer, secret: string, signature: string): Promise<string | undefined> {
  if (bytes.length === 0 || !isUtf8(bytes)) return undefined;
  const text = bytes.toString();
  return (await verify(secret, text, signature)) ? text : undefined;
}
