import { type Context, type Handler, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { isPaused } from '../ledger/facts.ts';
import * as commands from '../service/operator/index.ts';
import type { PanelContext } from './context.ts';
import { wholeNumber } from './parameters.ts';

/** Room for the longest text, at nine bytes for an encoded character. */
const largestForm = 1024 * 1024;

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

  const revise = (command: (field: Field, base: number) => Promise<number>): Handler =>
    act(async (field) => {
      const revision = await command(field, wholeNumber('base', field('base')));
      return `Saved as revision ${revision}. The next Eval or turn uses it.`;
    });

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
    .post(
      '/tickets/:id/retry',
      setGoing(
        async (field) => `Retrying ${await commands.retryTicket(operator, field('id'), field('text'))}.`,
      ),
    )
    .post(
      '/tickets/:id/reply',
      setGoing(async (field) => `Given to ${await commands.reply(operator, field('id'), field('text'))}.`),
    )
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
