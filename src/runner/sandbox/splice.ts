import { type Duplex, pipeline } from 'node:stream';

/** Opens a new connection to one server. */
export type Dial = () => Promise<Duplex>;

export function splice(one: Duplex, other: Duplex): void {
  pipeline(one, other, () => undefined);
  pipeline(other, one, () => undefined);
}

/** Joins the visitor to the server, or hangs up where there is none. */
export function forward(client: Duplex, dial: Dial): void {
  dial().then(
    (server) => splice(client, server),
    () => client.destroy(),
  );
}
