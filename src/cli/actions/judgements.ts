import * as queries from '../../app/queries/decisions.ts';
import { hasSeveralRepositories } from '../../app/queries/repositories.ts';
import { triggersOf } from '../../app/queries/triggers.ts';
import { describeUsage } from '../../domain/usage.ts';
import { type Flags, type ListFlags, toPageRequest } from '../commands/options.ts';
import { printFiltered } from '../filtered-list.ts';
import { blocks, fields, localTime, section, table } from '../layout.ts';
import { withLedger } from '../open-ledger.ts';
import { printRecord } from '../terminal.ts';

const verdict = ({ decision, wouldAccept }: queries.DecisionView): string =>
  wouldAccept ? 'would accept' : decision;

export function decisions(flags: ListFlags & { wouldAccept?: boolean }): Promise<void> {
  const { wouldAccept } = flags;
  return printFiltered(
    flags,
    (db, repositories) => queries.decisionsOf(db, toPageRequest(flags), { wouldAccept, repositories }),
    {
      none: wouldAccept ? 'Nothing would have been accepted.' : 'No decisions.',
      head: ['DECISION', 'STRENGTH', 'URL', 'REASON'],
      row: (judged) => [verdict(judged), judged.strength, judged.url, judged.reason],
    },
  );
}

export function triggers(flags: ListFlags): Promise<void> {
  return printFiltered(flags, (db, repositories) => triggersOf(db, toPageRequest(flags), repositories), {
    none: 'No triggers.',
    head: ['DISPOSITION', 'URL', 'TRIGGER', 'REASON'],
    row: ({ disposition, url, headline, reason }) => [disposition, url, headline, reason ?? ''],
  });
}

export function explain(flags: Flags, url: string): Promise<void> {
  return withLedger(flags, async (db) => {
    const areSeveral = await hasSeveralRepositories(db);
    printRecord(flags, await queries.explain(db, url), (all) =>
      blocks(...all.map((trigger) => account(trigger, areSeveral))),
    );
  });
}

function account(trigger: queries.Explanation, withRepository: boolean): string {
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

function judgement(judged: queries.DecisionView): string {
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
    Used: describeUsage(judged),
    Under: `policy ${judged.policyVersion}${promptRevision === null ? '' : `, prompt revision ${promptRevision}`}`,
  });
}
