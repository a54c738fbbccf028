import type { FC } from 'hono/jsx';
import type { Chain } from '../../../app/queries/index.ts';
import { describeTurnMemories } from '../../../domain/memory.ts';
import { repositoryOf } from '../../../domain/repository.ts';
import type { TicketProgress } from '../../../domain/status/progress.ts';
import { sourceOf, type ThreadId } from '../../../domain/thread.ts';
import { describeCost, describeTokens } from '../../../domain/usage.ts';
import { Facts, Section } from '../parts/blocks.tsx';
import { Badge, capitalised, codeLine, Commit, Outside, Written } from '../parts/text.tsx';
import { triggerPath } from './judgements.tsx';

interface ChainProps {
  readonly chain: Chain;
  readonly ci: TicketProgress['ci'];
}

/** What a ticket delivered, on whose authority, and by what work. */
export const ChainFacts: FC<ChainProps> = ({ chain, ci }) => (
  <aside>
    <Section title="Delivery">
      <Delivery chain={chain} ci={ci} />
    </Section>
    <Section title="Mandate">
      <Mandate {...chain} />
    </Section>
    <Section title="Work">
      <Work {...chain} />
    </Section>
  </aside>
);

/** `#12` on a forge, and otherwise where it is. */
function threadLabel(thread: ThreadId): string {
  return repositoryOf(thread) ? thread.replace(/^.*[:/]/, '#') : capitalised(sourceOf(thread));
}

const Delivery: FC<ChainProps> = ({ chain: { pullRequests, checks, branch, threads, skipped }, ci }) => (
  <Facts
    of={{
      'Pull request': pullRequests.map(({ label, url, state, head }) => (
        <p>
          <Outside url={url}>{label}</Outside> at <Commit id={head} /> <Badge state={state} />
        </p>
      )),
      Checks: checks.map(({ command, passed, commit, output, at }) => (
        <details id={`check-${at}`}>
          <summary>
            <code>{command}</code> on <Commit id={commit} /> <Badge state={passed ? 'passed' : 'failed'} />
          </summary>
          <pre tabindex={0}>{output || 'It printed nothing.'}</pre>
        </details>
      )),
      CI: ci && pullRequests.some(({ head }) => head === ci.commit) && (
        <>
          <Badge state={ci.failed.length > 0 ? 'failed' : 'passed'} /> <bdi>{ci.failed.join(', ')}</bdi>
        </>
      ),
      Branch: <code>{branch}</code>,
      Threads: threads.map(({ thread, url, followed, trouble }) => (
        <p>
          <Outside url={url}>{threadLabel(thread)}</Outside>
          {followed && ', followed'}
          {trouble && `, ${trouble}`}
        </p>
      )),
      Skipped: skipped.map(({ id, reason }) => <Written text={`${id}: ${reason}`} />),
    }}
  />
);

const Mandate: FC<Chain> = ({ mandate, earlierMandates }) => (
  <Facts
    of={{
      Scope: <Written text={mandate.scope} />,
      Authority: (
        <a href={triggerPath(mandate.trigger)}>
          {capitalised(mandate.strength)}, from <bdi>{mandate.requester}</bdi>
        </a>
      ),
      Policy: <a href={`/policy#${mandate.policyVersion}`}>{mandate.policyVersion}</a>,
      Rules: mandate.rules.map(({ id, instruction }) => <Written text={`${id}: ${instruction}`} />),
      Base: mandate.base && codeLine(mandate.base),
      Paths: mandate.paths.map(codeLine),
      Merge: !mandate.merge && 'Not by Steward',
      Earlier: earlierMandates.map(({ requester, scope }) => <Written text={`${requester}: ${scope}`} />),
    }}
  />
);

const Work: FC<Chain> = ({
  runner,
  turns,
  promptRevisions,
  memories,
  assignments,
  report,
  jobs,
  ...usage
}) => (
  <Facts
    of={{
      Cost: describeCost(usage),
      Tokens: describeTokens(usage),
      Runner: runner,
      Turns:
        turns > 0 ? `${turns}, on prompt revision ${[...new Set(promptRevisions)].join(', ')}` : 'None yet',
      Notes: describeTurnMemories(memories).map((line) => <p>{line}</p>),
      Assignments: assignments.map(({ number, state, session }) => (
        <p>
          {number}: {state}
          {session && (
            <>
              , session <code>{session}</code>
            </>
          )}
        </p>
      )),
      // These two have the page's wide column.
      Report: report && !['plan', 'progress'].includes(report.state) && (
        <Written text={`${capitalised(report.state)}: ${report.summary}`} bounded />
      ),
      Jobs: jobs.map(({ command }) => codeLine(command)),
    }}
  />
);
