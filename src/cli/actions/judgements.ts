import { explainTrigger, listDecisions, listTriggers } from '../../app/operations/judgements.ts';
import type { DecisionView, Explanation } from '../../app/queries/decisions.ts';
import { describeUsage } from '../../domain/usage.ts';
import { hasSeveralRepositories, withSteward } from '../call.ts';
import type { Flags, ListFlags } from '../commands/options.ts';
import { blocks, fields, localTime, section, table } from '../layout.ts';
import { printPagesWithRepository } from '../print-pages.ts';
import { print, printJson } from '../terminal.ts';

const verdict = ({ decision, wouldAccept }: DecisionView): string =>
  wouldAccept ? 'would accept' : decision;

export function decisions(flags: ListFlags & { wouldAccept?: boolean }): Promise<void> {
  const { wouldAccept, repository } = flags;
  return printPagesWithRepository(
    flags,
    (call, page) => call(listDecisions, { repository, wouldAccept, ...page }),
    {
      none: wouldAccept ? 'Nothing would have been accepted.' : 'No decisions.',
      head: ['DECISION', 'STRENGTH', 'URL', 'REASON'],
      row: (judged) => [verdict(judged), judged.strength, judged.url, judged.reason],
    },
  );
}

export function triggers(flags: ListFlags): Promise<void> {
  const { repository } = flags;
  return printPagesWithRepository(flags, (call, page) => call(listTriggers, { repository, ...page }), {
    none: 'No triggers.',
    head: ['DISPOSITION', 'URL', 'TRIGGER', 'REASON'],
    row: ({ disposition, url, headline, reason }) => [disposition, url, headline, reason ?? ''],
  });
}

export function explain(flags: Flags, url: string): Promise<void> {
  return withSteward(flags, async (call) => {
    const { items } = await call(explainTrigger, { trigger: url });
    if (flags.json) return printJson(items);
    const areSeveral = await hasSeveralRepositories(call);
    print(blocks(...items.map((trigger) => account(trigger, areSeveral))));
  });
}

function account(trigger: Explanation, withRepository: boolean): string {
  const holdings = trigger.holdings.map(
    ({ ticket, state, reason }) => `${ticket}, ${state}${reason ? `: ${reason}` : ''}`,
  );
  return blocks(
    table([[trigger.headline]]),
    fields({
      Trigger: `${trigger.id}, at ${localTime(trigger.at)}`,
      Repository: withRepository && trigger.repository,
      Standing: trigger.standing,
      Disposition: trigger.disposition,
      Reason: trigger.reason,
      Policy: trigger.policyVersion,
      Ticket: trigger.ticket,
      'Held by': holdings.join('\n'),
    }),
    ...trigger.evals.map((judged) => section(`Eval of ${localTime(judged.at)}`, judgement(judged))),
  );
}

function judgement(judged: DecisionView): string {
  const { assessment, promptRevision } = judged;
  const rules = assessment?.rules.map(
    ({ id, matched, reason }) => `${id} ${matched ? 'matched' : 'did not match'}: ${reason}`,
  );
  return fields({
    Decision: `${verdict(judged)}, on ${judged.strength} strength`,
    Reason: judged.reason,
    Ticket: judged.ticket,
    Reply: judged.reply,
    Rules: rules?.join('\n'),
    Evidence: assessment?.evidence,
    Notes: judged.memories.join(', '),
    Used: describeUsage(judged),
    Under: `policy ${judged.policyVersion}${promptRevision === null ? '' : `, prompt revision ${promptRevision}`}`,
  });
}
