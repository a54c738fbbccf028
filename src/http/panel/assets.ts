import { readFileSync } from 'node:fs';
import { Hono } from 'hono';

const shipped = (name: string): URL => new URL(`../../../assets/${name}`, import.meta.url);

const assets = [
  ['frame.css', 'text/css', shipped('frame.css')],
  ['parts.css', 'text/css', shipped('parts.css')],
  ['ticket.css', 'text/css', shipped('ticket.css')],
  ['icon.svg', 'image/svg+xml', shipped('icon.svg')],
  ['panel.js', 'text/javascript', shipped('panel.js')],
  ['buttons.js', 'text/javascript', shipped('buttons.js')],
  ['draft.js', 'text/javascript', shipped('draft.js')],
  ['updates.js', 'text/javascript', shipped('updates.js')],
  ['idiomorph.js', 'text/javascript', new URL(import.meta.resolve('idiomorph'))],
] as const;

/** Read once, so that an upgrade on disk cannot change them under a running service. */
export function assetRoutes(): Hono {
  const routes = new Hono();
  for (const [name, type, file] of assets) {
    const text = readFileSync(file, 'utf8');
    const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-cache' };
    routes.get(`/assets/${name}`, (c) => c.body(text, 200, headers));
  }
  return routes;
}
