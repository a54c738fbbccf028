import type { Child, FC } from 'hono/jsx';
import type { RepositoryFilter } from '../../../app/queries/index.ts';
import type { Db } from '../../../ledger/database.ts';
import { Row } from './blocks.tsx';
import { Ago, Badge } from './text.tsx';

/** Something that waits for a person, as the overview lists it. */
export interface Need {
  readonly id: string;
  /** The word on its badge. */
  readonly state: string;
  readonly title: string;
  /** Of the page that has more on it. */
  readonly path: string;
  readonly detail?: string;
  readonly repository?: string;
  readonly since?: string;
  readonly action?: Child;
}

/** Every page counts each source's needs, so that must cost the same however large the ledger is. */
export interface NeedSource {
  /** The heading of its section, such as `Paused batches`. */
  readonly title: string;
  /** Of the page that lists them all. */
  readonly path: string;
  count(db: Db, repositories: RepositoryFilter): Promise<number>;
  first(db: Db, repositories: RepositoryFilter, limit: number): Promise<Need[]>;
}

export const NeedRow: FC<{ need: Need; withRepository: boolean }> = ({ need, withRepository }) => (
  <Row
    id={need.id}
    badge={<Badge state={need.state} />}
    repository={withRepository && (need.repository ?? null)}
    meta={need.since && <Ago at={need.since} />}
    action={need.action}
  >
    <a class="title" href={need.path}>
      <bdi>{need.title}</bdi>
    </a>
    {need.detail && <p class="detail written">{need.detail}</p>}
  </Row>
);
