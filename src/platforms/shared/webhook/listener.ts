import { isUtf8 } from 'node:buffer';
import { createServer } from 'node:http';
import { verify } from '@octokit/webhooks-methods';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { serveHttp } from '../../listen.ts';
import type { HintReceiver } from '../../source.ts';
import type { ForgeConnection, WebhookOptions } from '../connection.ts';
import { type CheckHint, hintForDelivery } from './deliveries.ts';

const megabytes = 5;
/** The forge itself has given up on a delivery by then. */
const slowestDelivery = 30_000;

export async function listenForWebhooks(
  connection: ForgeConnection,
  { host, port, secret }: WebhookOptions,
  checkHint: CheckHint,
  receiver: HintReceiver,
): Promise<{ close(): Promise<void> }> {
  const server = createServer({ requestTimeout: slowestDelivery, headersTimeout: slowestDelivery });
  const address = {
    host,
    port,
    purpose: 'listen for webhooks',
    section: `${connection.client.ids.source}.webhook`,
  };
  const listening = await serveHttp(server, routes(connection, secret, checkHint), address);
  connection.repeater.start(receiver);
  return {
    async close() {
      connection.repeater.stop();
      await listening.close();
    },
  };
}

function routes(connection: ForgeConnection, secret: string, checkHint: CheckHint): Hono {
  const { source } = connection.client.ids;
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
      const hint = hintForDelivery(
        connection,
        req.header(`x-${source}-event`) ?? '',
        JSON.parse(json),
        checkHint,
      );
      if (hint) connection.repeater.notify(hint);
      return text(hint ? 'Steward will read it.' : 'Nothing for Steward to read.', 202);
    })
    .onError((_, context) => context.text(`This is not a whole delivery from ${connection.title}.`, 400));
}

/** `verify` takes text, and only well-formed UTF-8 turns back into the very bytes that arrived. */
async function signedText(bytes: Buffer, secret: string, signature: string): Promise<string | undefined> {
  if (bytes.length === 0 || !isUtf8(bytes)) return undefined;
  const text = bytes.toString();
  return (await verify(secret, text, signature)) ? text : undefined;
}
