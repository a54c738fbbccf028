import type { Child, FC } from 'hono/jsx';
import type { TicketSummary } from '../../../app/queries/index.ts';
import { Row } from './blocks.tsx';
import { Ago, Badge } from './text.tsx';

interface TicketRowProps {
  readonly ticket: TicketSummary;
  readonly action?: Child;
  readonly withRunner?: boolean;
}

export const TicketRow: FC<TicketRowProps> = ({ ticket, action, withRunner }) => {
  const { id, title, stage, outcome, waitingFor, requester, runner, changedAt } = ticket;
  const meta = (
    <>
      {withRunner && runner && `on ${runner} · `}
      <bdi>{requester}</bdi> · <Ago at={changedAt} />
    </>
  );
  return (
    <Row id={id} badge={<Badge state={outcome ?? stage} />} meta={meta} action={action}>
      <a class="title" href={`/tickets/${id}`}>
        <span class="id">{id}</span> <bdi>{title}</bdi>
      </a>
      {waitingFor && stage !== 'review' && <p class="detail brief">{waitingFor}</p>}
    </Row>
  );
};
