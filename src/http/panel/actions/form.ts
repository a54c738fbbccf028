import type { Operator } from '../../../app/commands/index.ts';
import type { ServiceParts } from '../../../app/operations/operation.ts';
import type { Settings } from '../../../config/index.ts';
import { isPaused } from '../../../ledger/facts.ts';

/** A form that one of the panel's pages has sent. */
export interface SentForm {
  readonly operator: Operator;
  readonly settings: Settings;
  readonly service: ServiceParts | undefined;
  /** From the path, or else from the form. Empty if neither has it. */
  readonly field: (name: string) => string;
  /** Each value of a field that can have several. */
  readonly values: (name: string) => string[];
  /** The same when a form is sent again because its answer was lost. A program need send none. */
  readonly key: string | undefined;
}

export interface FormAnswer {
  /** One line of plain text, which the page shows. */
  readonly said: string;
  /** The path of a page to go to. */
  readonly next?: string;
  /** Nothing is done yet: the next page asks for more, and the text stays in its box. */
  readonly isUnfinished?: boolean;
  /** Tells a prompt's editor which revision its text is now based on. */
  readonly revision?: number;
}

/** A `Refusal` changes nothing, and the page shows its message. */
export type FormAction = (form: SentForm) => Promise<string | FormAnswer>;

/** By the path that they are posted to. */
export type FormActions = Readonly<Record<string, FormAction>>;

/** For an action that sets work going. */
export async function notingPause({ ledger }: Operator, said: string): Promise<string> {
  return (await isPaused(ledger.db)) ? `${said} That waits until you resume Steward.` : said;
}
