import type { Child, FC } from 'hono/jsx';
import { problemTitles } from '../../../app/queries/problem-titles.ts';
import type { Problem } from '../../../ledger/problems.ts';
import { triggerPath } from '../pages/judgements.tsx';
import { Row, Section } from './blocks.tsx';
import { Action, EvaluateAgain } from './controls.tsx';
import { Badge, figure, Message } from './text.tsx';

export const Problems: FC<{ problems: Problem[]; mostShown: number }> = ({ problems, mostShown }) => (
  <Section title="Problems">
    <ul class="card alarming">
      {problems.slice(0, mostShown).map((problem) => (
        <ProblemRow {...problem} />
      ))}
      {problems.length > mostShown && (
        <li class="rest">
          And {figure(problems.length - mostShown)} more, which <code>steward status</code> lists.
        </li>
      )}
    </ul>
  </Section>
);

const ProblemRow: FC<Problem> = (problem) => {
  const { kind, message, trigger } = problem;
  const path = pageOn(problem);
  return (
    <Row id={trigger} badge={<Badge state="problem" />} action={remedy(kind, trigger)}>
      {path ? (
        <a class="title" href={path}>
          {problemTitles[kind]}
        </a>
      ) : (
        <span class="title">{problemTitles[kind]}</span>
      )}
      <p class="detail written">
        <Message text={message} />
      </p>
    </Row>
  );
};

/** Where it can be looked into, or mended. */
function pageOn({ trigger, subject = '' }: Problem): string | undefined {
  if (trigger) return triggerPath(trigger);
  const [kind, id = ''] = subject.split('/');
  if (kind === 'batch') return `/batches/${id}`;
  return kind === 'schedule' ? '/schedules' : undefined;
}

function remedy(kind: Problem['kind'], trigger: string | undefined): Child {
  if (kind !== 'secondSteward') return trigger && <EvaluateAgain trigger={trigger} />;
  return (
    <Action
      to="/resume"
      confirm="Has the other Steward been stopped? This one then takes requests, even if it was paused."
    >
      Resume this one
    </Action>
  );
}
