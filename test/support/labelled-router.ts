// A router that is right by construction: it looks each built-in case's label up.
import assert from 'node:assert/strict';
import { readCaseFiles } from '../../src/app/trials/built-in/case-files.ts';

const { cases, project } = await readCaseFiles();

export const mandateWords = { title: 'Do it', scope: 'What was asked.', acknowledgement: 'Will do.' };

export function caseIn(prompt: string) {
  const message = prompt.slice(prompt.lastIndexOf('The message to judge\n'));
  const found = cases.filter(({ say }) => message.includes(`\n${say.trim()}\n`));
  assert.equal(found.length, 1, `Not one case is in: ${message}`);
  return found[0];
}

/** The input of `decide` for one of a case's labels. */
export function labelledDecision(prompt: string, which = 0) {
  const { expect, say } = caseIn(prompt);
  const { decision, base, ...fields } = expect[which % expect.length];
  const rules = project.rules.map(({ id }) => ({ id, matched: true, reason: 'It fits.' }));
  return {
    ...{
      decision,
      reason: 'By its label.',
      reply: 'So it is.',
      ...mandateWords,
      ...fields,
      ...(base && { base }),
    },
    triage: { labels: ['bug'], rule: rules[0].id },
    assessment: { rules, evidence: say.slice(0, 20), targetSettled: true, designPending: false },
  };
}
