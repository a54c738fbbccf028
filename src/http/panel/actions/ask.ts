import { randomUUID } from 'node:crypto';
import { startBatch } from '../../../app/commands/batches.ts';
import { recordedText } from '../../../app/commands/operator.ts';
import type { WriteContext } from '../../../app/operations/operation.ts';
import { answerRequest, createRequest } from '../../../app/operations/requests.ts';
import { runOnce } from '../../../app/operations/run-once.ts';
import { previewBatch } from '../../../app/queries/batches.ts';
import { Refusal } from '../../../app/queries/refusal.ts';
import { isPattern } from '../../../domain/repository.ts';
import { requestPath } from '../pages/ask.tsx';
import { type FormActions, type FormAnswer, notingPause, type SentForm } from './form.ts';

export const askActions: FormActions = {
  '/ask': (form) => {
    const repository = form.field('repository').trim();
    if (!isPattern(repository)) return askOne(form, repository);
    return form.field('shown') === repository
      ? askMany(form, repository)
      : showRepositories(form, repository);
  },
  '/ask/:id/answer': async (form) => {
    await answerRequest.run(formWriteContext(form), {
      request: form.field('id'),
      text: form.field('answer'),
    });
    return notingPause(form.operator, 'Answered.');
  },
};

function formWriteContext({ operator, settings }: SentForm): WriteContext {
  const { db } = operator.ledger;
  return { db, wholeDb: db, limitedTo: undefined, places: settings, operator, settings };
}

async function askOne(form: SentForm, repository: string): Promise<FormAnswer> {
  const input = { text: form.field('text'), ...(repository && { repository }) };
  // A text keeps its key when it is sent again. Sent to another repository, it is another request.
  const key = `${form.key ?? randomUUID()} ${repository}`;
  const outcome = await runOnce(createRequest, formWriteContext(form), input, { caller: 'panel/form', key });
  if (outcome.kind === 'mismatch')
    throw new Refusal('conflict', 'Nothing was asked: that key was used for another text. Use a new one.');
  const { id } = createRequest.output.parse(outcome.answer);
  return { said: await notingPause(form.operator, 'Asked.'), next: requestPath(id) };
}

async function showRepositories({ operator, field }: SentForm, repository: string): Promise<FormAnswer> {
  // What would refuse the batch refuses it now, before the person has gone through the list.
  recordedText(operator, 'request', field('text'));
  await previewBatch(operator.ledger.db, repository);
  const next = `/ask?${new URLSearchParams({ repository }).toString()}`;
  return { said: 'Nothing has started yet. Check the repositories first.', next, isUnfinished: true };
}

async function askMany({ operator, field, values, key }: SentForm, pattern: string): Promise<FormAnswer> {
  const repositories = values('in');
  if (repositories.length === 0) throw new Refusal('invalid', 'Tick at least one repository.');
  const budget = field('budget') === '' ? undefined : Number(field('budget'));
  const order = { pattern, text: field('text'), repositories, budget, key: key && `panel:${key}:${pattern}` };
  const id = await startBatch(operator, order);
  return { said: await notingPause(operator, `Started ${id}.`), next: `/batches/${id}` };
}
