import { isGrpcServiceError } from '@temporalio/client';

const statuses = {
  invalidArgument: 3,
  notFound: 5,
  alreadyExists: 6,
  permissionDenied: 7,
  unauthenticated: 16,
};

export function hasStatus(error: unknown, ...names: (keyof typeof statuses)[]): boolean {
  return isGrpcServiceError(error) && names.some((name) => statuses[name] === Number(error.code));
}

/** The innermost cause, on one line. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? causeOf(error.cause) : error.message.replace(/\s+/g, ' ').trim();
}
