import { type Context, type Handler, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as commands from '../../app/commands/index.ts';
import { type Revised, revisedInWords } from '../../app/commands/prompts.ts';
import { Refusal, ticketSummary } from '../../app/queries/index.ts';
import { wasApplied } from '../../ledger/apply-event.ts';
import type { Db } from '../../ledger/database.ts';
import { isPaused } from '../../ledger/facts.ts';
import { findTrigger } from '../../ledger/triggers.ts';
import type { PanelContext } from './app.tsx';
import { wholeNumber } from './parameters.ts';
import { isAsSeen } from './seen.ts';

/** Room for the longest text, at nine bytes for an encoded character. */
const largestForm = 1024 * 1024;

const responses = {
  retry: { command: commands.retryTicket, verb: 'Retrying' },
  reply: { command: commands.reply, verb: 'Given to' },
  approve: {
    command: (operator: commands.Operator, id: string, _text: string, key?: string, plan?: number) =>
      commands.approveTicket(operator, id, key, plan),
    verb: 'Approved',
  },
};

type Field = (name: string) => string;

/** Each answers in one line of plain text, which the page shows. A refusal changes nothing. */
export function actionRoutes({ operator }: PanelContext): Hono {
  const act =
    (command: (field: Field) => Promise<string>): Handler =>
    async (c) =>
      c.text(await command(await fieldsOf(c)));

  const setGoing = (command: (field: Field) => Promise<string>): Handler =>
    act(async (field) => {
      const said = await command(field);
      return (await isPaused(operator.ledger.db)) ? `${said} That waits until you resume Steward.` : said;
    });

  /** A form that is sent again, since its answer was lost, has the same key and is not carried out twice. */
  const respond = (kind: keyof typeof responses): Handler =>
    setGoing(async (field) => {
      const { db } = operator.ledger;
      const ticket = await ticketSummary(db, field('id'));
      const { key, done } = await formAttempt(db, ticket.id, kind, field('key'));
      if (!done && field('seen') && !isAsSeen(ticket, field('seen'))) {
        const advice = 'Look at it as it is now, then try again.';
        throw new Refusal(
          'conflict',
          `Nothing was done: ${ticket.id} has changed since you saw it. ${advice}`,
        );
      }
      const { command, verb } = responses[kind];
      return `${verb} ${await command(operator, ticket.id, field('text'), key, ticket.planToApprove)}.`;
    });

  /** The header tells the editor which revision its text is now based on. */
  const revise =
    (command: (field: Field, base: number) => Promise<Revised>): Handler =>
    async (c) => {
      const field = await fieldsOf(c);
      const revised = await command(field, wholeNumber('base', field('over') || field('base')));
      return c.text(revisedInWords(revised), 200, { 'steward-revision': String(revised.revision) });
    };

  const tooLarge = (c: Context): Response =>
    c.text('Nothing was done: the text is too long. Shorten it.', 413);
  return new Hono()
    .post('*', bodyLimit({ maxSize: largestForm, onError: tooLarge }))
    .post(
      '/pause',
      act(async () => ((await commands.pause(operator)) ? 'Paused.' : 'Steward is paused already.')),
    )
    .post(
      '/resume',
      act(async () => ((await commands.resume(operator)) ? 'Resumed.' : 'Steward was not paused.')),
    )
    .post(
      '/tickets/:id/stop',
      act(async (field) => `Stopped ${await commands.stopTicket(operator, field('id'))}.`),
    )
    .post('/tickets/:id/retry', respond('retry'))
    .post('/tickets/:id/reply', respond('reply'))
    .post('/tickets/:id/approve', respond('approve'))
    .post(
      '/reevaluate',
      setGoing(async (field) => {
        await commands.reevaluate(operator, field('trigger'));
        return 'It will be judged again.';
      }),
    )
    .post(
      '/prompts/:part/save',
      revise((field, base) => commands.savePrompt(operator, field('part'), field('text'), base)),
    )
    .post(
      '/prompts/:part/reset',
      revise((field, base) => commands.resetPrompt(operator, field('part'), base)),
    )
    .post(
      '/prompts/restore',
      revise((field, base) =>
        commands.restorePrompts(operator, wholeNumber('revision', field('revision')), base),
      ),
    );
}

/** From the path, or else from the form. */
async function fieldsOf({ req }: Context): Promise<Field> {
  const form = new URLSearchParams(await req.text());
  return (name) => req.param(name) ?? form.get(name) ?? '';
}

interface Attempt {
  /** The id of its message or event. */
  readonly key: string | undefined;
  /** It is in the ledger already. */
  readonly done: boolean;
}

/** A page sends the same `formKey` for as long as its text is the same. A program need send none. */
async function formAttempt(db: Db, ticket: string, kind: string, formKey: string): Promise<Attempt> {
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
