import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { Refusal } from '../../app/queries/index.ts';
import { askActions } from './actions/ask.ts';
import { batchActions } from './actions/batches.ts';
import type { FormActions, FormAnswer, SentForm } from './actions/form.ts';
import { memoryActions } from './actions/memories.ts';
import { promptActions } from './actions/prompts.ts';
import { scheduleActions } from './actions/schedules.ts';
import { serviceActions } from './actions/service.ts';
import { ticketActions } from './actions/tickets.ts';
import { trialActions } from './actions/trials.ts';
import type { PanelContext } from './app.tsx';

/** Everything that a page can do. */
const actions: FormActions = {
  ...serviceActions,
  ...askActions,
  ...ticketActions,
  ...batchActions,
  ...promptActions,
  ...trialActions,
  ...memoryActions,
  ...scheduleActions,
};

/** Room for the longest text, at nine bytes for an encoded character. */
const largestForm = 1024 * 1024;

export function actionRoutes(context: PanelContext): Hono {
  const tooLarge = (c: Context): Response =>
    c.text('Nothing was done: the text is too long. Shorten it.', 413);
  const routes = new Hono().post('*', bodyLimit({ maxSize: largestForm, onError: tooLarge }));
  for (const [path, action] of Object.entries(actions))
    routes.post(path, async (c) => {
      const answer = await action(await formIn(c, context));
      return send(c, typeof answer === 'string' ? { said: answer } : answer);
    });
  return routes;
}

async function formIn({ req }: Context, { operator, settings, service }: PanelContext): Promise<SentForm> {
  const fields = new URLSearchParams(await req.text());
  const key = fields.get('key') ?? '';
  if (!/^[\w-]{0,64}$/.test(key))
    throw new Refusal('invalid', '"key" must be up to 64 letters, digits or dashes.');
  const field = (name: string): string => req.param(name) ?? fields.get(name) ?? '';
  return {
    operator,
    settings,
    service,
    field,
    values: (name) => fields.getAll(name),
    key: key === '' ? undefined : key,
  };
}

function send(c: Context, { said, next, isUnfinished, revision }: FormAnswer): Response {
  c.header('steward-next', next);
  c.header('steward-revision', revision?.toString());
  return c.text(said, isUnfinished ? 202 : 200);
}
