/** A query or command that cannot be met. Its message is one line for the operator, and nothing was changed. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  /** `unknown`: no such record. `invalid`: malformed input. `conflict`: not as things stand. */
  readonly kind: 'unknown' | 'invalid' | 'conflict';

  constructor(kind: Refusal['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}
