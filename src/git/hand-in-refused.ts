/** What was handed in can never be taken. The message tells the worker what to do instead. */
export class HandInRefused extends Error {
  override readonly name = 'HandInRefused';
}
