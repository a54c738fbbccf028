import { Refusal } from '../../app/queries/index.ts';
import { wasApplied } from '../../ledger/apply-event.ts';
import type { Db } from '../../ledger/database.ts';
import { findTrigger } from '../../ledger/triggers.ts';

interface Attempt {
  /** The id of its message or event. */
  readonly key: string | undefined;
  /** It is in the ledger already. */
  readonly done: boolean;
}

/** A page sends the same `formKey` for as long as its text is the same. A program need send none. */
export async function attemptOf(db: Db, ticket: string, kind: string, formKey: string): Promise<Attempt> {
  if (formKey === '') return { key: undefined, done: false };
  if (!/^[\w-]{1,64}$/.test(formKey))
    throw new Refusal('invalid', '"key" must be up to 64 letters, digits or dashes.');
  // A message that was turned away keeps its id. Its cause may have been mended since, so it gets another try.
  for (let attempt = 1; ; attempt++) {
    const key = `operator:panel:${ticket}:${kind}:${formKey}:${attempt}`;
    const message = await findTrigger(db, key);
    if (message?.disposition === 'filtered') continue;
    return { key, done: message !== undefined || (await wasApplied({ db }, ticket, key)) };
  }
}
