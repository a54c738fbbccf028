export interface Answer {
  status: number;
  json?: unknown;
  raw?: string | Buffer;
  headers?: Record<string, string>;
}

export const ok = (json: unknown): Answer => ({ status: 200, json });
export const created = (json: unknown): Answer => ({ status: 201, json });
export const noContent: Answer = { status: 204 };

export function errorAnswer(status: number, message: string, more = {}): Answer {
  const json = { message, ...more, documentation_url: 'https://docs.github.com/rest', status: `${status}` };
  return { status, json };
}

/** Ends a request early with the given answer. */
export class Refusal extends Error {
  readonly answer: Answer;

  constructor(answer: Answer) {
    super(`Refused with ${answer.status}`);
    this.answer = answer;
  }
}

export function refuse(status: number, message: string, more = {}): never {
  throw new Refusal(errorAnswer(status, message, more));
}

export function invalid(resource: string, error: { code?: string; field?: string; message?: string }): never {
  refuse(422, 'Validation Failed', { errors: [{ resource, code: 'custom', ...error }] });
}

export function redirect(status: 301 | 307, location: string): never {
  throw new Refusal({
    ...errorAnswer(status, 'Moved Permanently', { url: location }),
    headers: { location },
  });
}

export function found<T>(thing: T | undefined): T {
  return thing ?? refuse(404, 'Not Found');
}
