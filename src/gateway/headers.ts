import type { IncomingHttpHeaders } from 'node:http';

type Headers = Record<string, string | string[]>;

const ofOneConnection =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|content-length|(set-)?cookie)$/;

/** Those that carry a credential, choose the account that pays, or make a request mean something else. */
const notTheAgents =
  /^(authorization|(x-|x-goog-)?api-key|openai-(organization|project)|x-goog-(user-project|fieldmask)|x-.*(method|url).*)$/;

/** Agents need headers of their own passed on, such as `anthropic-beta`, and add new ones with each release. */
export function requestHeaders(headers: IncomingHttpHeaders): Headers {
  return {
    ...kept(headers, (name) => !notTheAgents.test(name)),
    'content-type': 'application/json',
    // The answer is read on its way through.
    'accept-encoding': 'identity',
  };
}

export function answerHeaders(headers: IncomingHttpHeaders, key: string | undefined): Headers {
  return kept(headers, (_, value) => key === undefined || !value.includes(key));
}

function kept(headers: IncomingHttpHeaders, keeps: (name: string, value: string) => boolean): Headers {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) =>
      value !== undefined && !ofOneConnection.test(name) && keeps(name, String(value)) ? [[name, value]] : [],
    ),
  );
}

/** The token, from wherever the request's format puts a key. */
export function offeredToken(headers: IncomingHttpHeaders, { searchParams }: URL): string {
  const bearer = /^Bearer (.+)$/i.exec(headers.authorization ?? '')?.[1];
  return String(bearer ?? headers['x-api-key'] ?? headers['x-goog-api-key'] ?? searchParams.get('key'));
}
