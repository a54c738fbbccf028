import type { ServerResponse } from 'node:http';

export const BODY_LIMIT = 32 * 2 ** 20;

// OpenCode retries any error with digits such as 500 or words such as "rate limit" in it, and takes talk of
// tokens or of a size for a full context. So these sentences are fixed, and have none of that.
const sentences = {
  unknownToken: 'This credential is not valid. It lasts only for the turn that it was made for.',
  otherPath: 'Only calls of the model are passed on, and this path is not one.',
  otherModel: 'This turn may use only the model that the settings name.',
  longBody: 'A request may hold thirty-two mebibytes at most.',
  malformed: 'The body must be a JSON object that names a model.',
  hostedTool: 'Tools that the provider runs, such as web search, are not allowed.',
  unmetered:
    'Background work, stored prompts, other models and extras that are billed apart are not allowed.',
  remoteContent: 'The provider may not be asked to fetch an address. Send the content itself.',
  capped: 'A cost cap has been reached, so this turn is over.',
  modelFailed: "The model's provider has failed, so this turn is over.",
  unrecorded: 'Spending cannot be recorded now, so the model was not called.',
};

/** The gateway will not pass a request on. */
export class RefusedCall extends Error {
  override readonly name = 'RefusedCall';

  constructor(reason: keyof typeof sentences) {
    super(`Steward's gateway refused the request. ${sentences[reason]}`);
  }
}

/** 400 is the one status that no agent retries. The body is an error in each of the four formats. */
export function refuse(response: ServerResponse, { message }: RefusedCall): void {
  const error = { type: 'invalid_request_error', status: 'INVALID_ARGUMENT', code: null, message };
  response.writeHead(400, { 'content-type': 'application/json', 'x-should-retry': 'false' });
  response.end(JSON.stringify({ type: 'error', error }));
}
