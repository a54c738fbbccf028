import type { Child, FC } from 'hono/jsx';
import type { TicketSummary } from '../../service/queries/index.ts';
import { Row } from './blocks.tsx';
import { Ago, Badge } from './text.tsx';

export const TicketRow: FC<{ ticket: TicketSummary; action?: Child }> = ({ ticket, action }) => {
  const { id, title, stage, outcome, waitingFor, requester, changedAt } = ticket;
  const meta = (
    <>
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
