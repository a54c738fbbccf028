import { showTicket } from '../../app/operations/show.ts';
import type { Chain } from '../../app/queries/chain.ts';
import type { ReplyView } from '../../app/queries/replies.ts';
import { namesBatch } from '../../domain/batch.ts';
import { describeTurnMemories } from '../../domain/memory.ts';
import { describeCost, describeTokens } from '../../domain/usage.ts';
import { hasSeveralRepositories, readPages, withSteward } from '../call.ts';
import type { ListFlags } from '../commands/options.ts';
import { blocks, fields, indented, localTime, more, section, table } from '../layout.ts';
import { print, printJson } from '../terminal.ts';
import { showBatch } from './batches.ts';

export function show(flags: ListFlags, ticket: string): Promise<void> {
  if (namesBatch(ticket)) return showBatch(flags, ticket);
  return withSteward(flags, async (call) => {
    const { first, pages, next } = await readPages(
      flags,
      (page) => call(showTicket, { ticket, ...page }),
      ({ timelineNext }) => timelineNext,
    );
    const chain = {
      ...first,
      timeline: pages.reverse().flatMap(({ timeline }) => timeline),
      timelineNext: next,
    };
    if (flags.json) printJson(chain);
    else print(describe(chain, await hasSeveralRepositories(call)));
  });
}

const short = (commit: string): string => commit.slice(0, 7);
const lines = <Item>(items: readonly Item[], line: (item: Item) => string): string =>
  items.map(line).join('\n');

function describe(chain: Chain, withRepository: boolean): string {
  const { request, timeline } = chain;
  return blocks(
    table([[chain.id, chain.title]]),
    standing(chain, withRepository),
    section(
      'Request',
      `${request.author} at ${request.url}, ${localTime(request.at)}\n${indented(request.text)}`,
    ),
    section('Mandate', mandate(chain)),
    section('Approved plan', chain.approvedPlan ? indented(chain.approvedPlan.text) : ''),
    section('Work', work(chain)),
    section('Trouble', trouble(chain)),
    section('Replies', lines(chain.replies, reply)),
    section(
      'Timeline',
      lines(timeline, ({ at, text }) => fields({ [localTime(at)]: text })),
    ),
    more(chain.timelineNext),
  );
}

function standing(chain: Chain, withRepository: boolean): string {
  const { stage, outcome, stoppedBy, revoked, waitingFor, notMerged, temporalUrl } = chain;
  return fields({
    Batch: chain.batch,
    Repository: withRepository && chain.repository,
    Stage: outcome ? `ended as ${outcome}` : stage,
    'Stopped by': stoppedBy,
    Mandate: revoked && 'revoked',
    'Waiting for': waitingFor,
    'To approve':
      chain.planToApprove !== undefined && `steward approve ${chain.id} --plan ${chain.planToApprove}`,
    'Not merged': notMerged,
    Cost: describeCost(chain),
    Tokens: describeTokens(chain),
    Temporal: temporalUrl,
  });
}

function mandate({ mandate, earlierMandates }: Chain): string {
  return fields({
    Scope: mandate.scope,
    Authority: `${mandate.strength}, from ${mandate.requester}, under policy ${mandate.policyVersion}`,
    Trigger: mandate.trigger,
    Rules: lines(mandate.rules, ({ id, instruction }) => `${id}: ${instruction}`),
    Base: mandate.base,
    Paths: mandate.paths.join(', '),
    Plan: mandate.planFirst === true && 'to be approved before any push',
    Merge: !mandate.merge && 'not by Steward',
    Earlier: lines(earlierMandates, ({ requester, scope }) => `${requester}: ${scope}`),
  });
}

function work(chain: Chain): string {
  const revisions = [...new Set(chain.promptRevisions)].join(', ');
  return fields({
    Runner: chain.runner,
    Assignments: lines(
      chain.assignments,
      ({ number, state, session }) => `${number}: ${state}${session ? `, session ${session}` : ''}`,
    ),
    Turns: chain.turns > 0 && `${chain.turns}, on prompt revision ${revisions}`,
    Notes: describeTurnMemories(chain.memories).join('\n'),
    Report: chain.report && `${chain.report.state}: ${chain.report.summary}`,
    Jobs: lines(chain.jobs, ({ id, command }) => `${id}: ${command}`),
    Branch: chain.branch,
    'Pull requests': lines(
      chain.pullRequests,
      ({ url, state, head }) => `${url} ${state}, at ${short(head)}`,
    ),
    Checks: lines(
      chain.checks,
      ({ command, passed, commit }) => `${command} ${passed ? 'passed' : 'failed'} on ${short(commit)}`,
    ),
  });
}

function trouble({ threads, skipped }: Chain): string {
  return [
    ...threads.flatMap(({ url, thread, trouble }) => (trouble ? [`${url ?? thread} was ${trouble}.`] : [])),
    ...skipped.map(({ id, reason }) => `Skipped ${id}: ${reason}`),
  ].join('\n');
}

function reply({ kind, state, url, reason, text }: ReplyView): string {
  return `${[`${kind}, ${state}`, url, reason].filter(Boolean).join(': ')}\n${indented(text)}`;
}
