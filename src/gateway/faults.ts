import { parseJson } from '../domain/parse-json.ts';
import type { IncomingHttpHeaders } from 'node:http';
import { messageOf } from '../domain/message-of.ts';
import { faultKindOfStatus, limitNeverLifts } from '../domain/outage.ts';
import type { ModelFault } from '../domain/usage.ts';
import { asFields, fieldsWithin, asItems, type JsonObject, asText } from './json.ts';
import { resetTime } from './reset-time.ts';

/** The kinds of error that no wait mends, whatever status they come with. 1113 is Z.ai's for an empty account. */
const lastingKinds =
  /^(insufficient_quota|exceeded_current_quota_error|billing_\w+|1113|invalid_api_key|API_KEY_\w+|model_(not_found|decommissioned)|invalid_model)$/;

/** Some providers give these a plain 400, with no kind that tells them from a fault in the request. */
const lastingWords =
  /credit balance is too low|reached your specified .{0,20}usage limits|incorrect api key|model not exist|not a valid model/i;

/** What an error within a stream would have had as its status. */
const statusOfKind = new Map([
  ['authentication_error', 401],
  ['permission_error', 403],
  ['rate_limit_error', 429],
  ['rate_limit_exceeded', 429],
  ['too_many_requests', 429],
  ['api_error', 500],
  ['server_error', 500],
  ['internal_server_error', 500],
  ['server_is_overloaded', 503],
  ['service_unavailable_error', 503],
  ['slow_down', 503],
  ['timeout_error', 504],
  ['overloaded_error', 529],
]);

export interface ErrorAnswer {
  readonly host: string;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Without the key. */
  readonly text: string;
}

/** Nothing for an error that is the agent's own business, such as a full context. */
export function faultInAnswer(
  { host, status, headers, text }: ErrorAnswer,
  now: number,
): ModelFault | undefined {
  if (status < 400) {
    const reason = `${host} answered ${status}, a redirect, which is not followed with a key. Correct the baseUrl.`;
    return { kind: 'lasting', reason };
  }
  const body = asFields(asItems(parseJson(text))[0]);
  const error = typeof body.error === 'string' ? { message: body.error } : asFields(body.error ?? body);
  const reason = `${host} answered ${status}: ${errorWords(error, text)}`;
  const kind = modelFaultKind(status, error);
  if (kind !== 'passing') return kind && { kind, reason };
  const resetAt = resetTime({ status, headers, error }, now);
  return { kind, reason, status, ...(resetAt !== undefined && { resetAt }) };
}

/** For an error that came after the status 200. */
export function faultInStream(host: string, reported: unknown, now: number): ModelFault | undefined {
  const error = typeof reported === 'string' ? { message: reported } : asFields(reported);
  const stated = [error.code, error.status_code].map(Number).find((code) => code >= 400 && code < 600);
  const status = stated ?? errorCodes(error).flatMap((kind) => statusOfKind.get(kind) ?? [])[0] ?? 400;
  return faultInAnswer({ host, status, headers: {}, text: JSON.stringify({ error }) }, now);
}

export function connectionFault(host: string, error: unknown): ModelFault {
  const code = asText(asFields(error).code) ?? '';
  // An error that gathers the attempts at several addresses has only a code.
  const reason = `${host} could not be reached: ${messageOf(error) || code}`;
  if (!/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) return { kind: 'passing', reason };
  return { kind: 'lasting', reason: `${reason}. A private authority needs NODE_EXTRA_CA_CERTS.` };
}

function modelFaultKind(status: number, error: JsonObject): ModelFault['kind'] | undefined {
  if (errorCodes(error).some((kind) => lastingKinds.test(kind))) return 'lasting';
  const message = asText(error.message) ?? '';
  if (status === 429 && limitNeverLifts.test(message)) return 'lasting';
  return faultKindOfStatus(status) ?? (lastingWords.test(message) ? 'lasting' : undefined);
}

function errorCodes({ code, type, details }: JsonObject): string[] {
  const reasons = [...fieldsWithin(details)].flatMap(([name, value]) => (name === 'reason' ? [value] : []));
  return [code, type, ...reasons].flatMap((kind) => asText(kind) ?? []);
}

function errorWords(error: JsonObject, text: string): string {
  return (asText(error.message) ?? text).slice(0, 1000).replace(/\s+/g, ' ').trim() || 'no reason was given';
}
