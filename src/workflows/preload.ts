// Runs once in the context that all workflows share, before the SDK freezes it.

/**
 * The SDK makes an error with no message for every promise, and maps its stack to the source, to answer the UI's
 * "Call Stack" query. That is a third of a replay's time, so only errors with a message get a stack.
 */
Error.prepareStackTrace = (error, frames): string =>
  error.message ? [error, ...frames].map(String).join('\n    at ') : '';
