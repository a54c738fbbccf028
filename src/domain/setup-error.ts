/** Something that the operator must mend. Its message names the fix, and is shown without a stack trace. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
  /** `settings` is a wrong setting or secret; `machine` is a busy port, a missing program and the like. */
  readonly about: 'settings' | 'machine';

  constructor(about: 'settings' | 'machine', message: string) {
    super(message);
    this.about = about;
  }
}
