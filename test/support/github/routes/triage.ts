import { z } from 'zod';
import { created, invalid, noContent, ok, refuse } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { page } from '../http/lists.ts';
import { issueJson, labelJson } from '../json/issues.ts';
import { sameName } from '../state/records.ts';
import { recordEvent, setAssignees, setLabels } from '../state/threads.ts';

export const labelNames = z.array(
  z.union([z.string().min(1), z.object({ name: z.string().min(1) }).transform(({ name }) => name)]),
);

const labelsInput = z.union([labelNames, z.object({ labels: labelNames }).transform(({ labels }) => labels)]);
const assigneesInput = z.object({ assignees: z.array(z.string()).default([]) });
const lockInput = z.object({
  lock_reason: z.enum(['off-topic', 'too heated', 'resolved', 'spam']).optional(),
});

const labelsOf = ({ thread }: Call) => thread.labels.map(({ name }) => name);
const assigneesOf = ({ thread }: Call) => thread.assignees.map(({ login }) => login);

function relabel(call: Call, names: string[]) {
  call.require('triage');
  setLabels(call.thread, call.actor, names);
  return ok(call.thread.labels.map((label) => labelJson(call.repository, label)));
}

function reassign(call: Call, logins: string[]) {
  call.require('triage');
  setAssignees(call.thread, call.actor, logins);
  return issueJson(call.thread);
}

export const triageRoutes: Routes = {
  'GET /repos/{owner}/{repo}/labels': (call) =>
    page(call, call.repository.labels, (label) => labelJson(call.repository, label)),

  'POST /repos/{owner}/{repo}/labels': (call) => {
    const { repository } = call;
    call.require('write');
    const { name } = call.input('Label', z.object({ name: z.string().min(1) }));
    if (repository.labels.some((label) => sameName(label.name, name))) {
      invalid('Label', { code: 'already_exists', field: 'name' });
    }
    return created(labelJson(repository, repository.label(name)));
  },

  'GET /repos/{owner}/{repo}/issues/{issue_number}/labels': (call) =>
    page(call, call.thread.labels, (label) => labelJson(call.repository, label)),

  'POST /repos/{owner}/{repo}/issues/{issue_number}/labels': (call) =>
    relabel(call, [...labelsOf(call), ...call.input('Label', labelsInput)]),

  'PUT /repos/{owner}/{repo}/issues/{issue_number}/labels': (call) =>
    relabel(call, call.input('Label', labelsInput)),

  'DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels': (call) => {
    relabel(call, []);
    return noContent;
  },

  'DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}': (call) => {
    const kept = labelsOf(call).filter((name) => !sameName(name, call.params.name));
    if (kept.length === call.thread.labels.length) refuse(404, 'Label does not exist');
    return relabel(call, kept);
  },

  'POST /repos/{owner}/{repo}/issues/{issue_number}/assignees': (call) =>
    created(reassign(call, [...assigneesOf(call), ...call.input('Issue', assigneesInput).assignees])),

  'DELETE /repos/{owner}/{repo}/issues/{issue_number}/assignees': (call) => {
    const { assignees } = call.input('Issue', assigneesInput);
    const kept = assigneesOf(call).filter((login) => !assignees.some((other) => sameName(login, other)));
    return ok(reassign(call, kept));
  },

  'PUT /repos/{owner}/{repo}/issues/{issue_number}/lock': (call) => {
    const { thread } = call;
    call.require('write');
    const reason = call.input('Issue', lockInput.nullable())?.lock_reason ?? null;
    if (!thread.lock) recordEvent(thread, 'locked', call.actor, { lock_reason: reason });
    thread.lock = { reason };
    return noContent;
  },

  'DELETE /repos/{owner}/{repo}/issues/{issue_number}/lock': (call) => {
    const { thread } = call;
    call.require('write');
    if (thread.lock) recordEvent(thread, 'unlocked', call.actor);
    thread.lock = undefined;
    return noContent;
  },
};
