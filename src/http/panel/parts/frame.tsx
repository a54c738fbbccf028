import type { Context } from 'hono';
import { raw } from 'hono/html';
import type { Child, FC, PropsWithChildren } from 'hono/jsx';
import type { ServiceParts } from '../../../app/operations/operation.ts';
import type { Settings } from '../../../config/index.ts';
import type { Stage } from '../../../domain/stage.ts';
import type { Db } from '../../../ledger/database.ts';
import type { Problem } from '../../../ledger/problems.ts';
import { Menu, type MenuPlace } from './menu.tsx';
import type { NeedSource } from './needs.tsx';
import type { RepositoryScope } from './repository-filter.tsx';

/** A request for a page, with what every page knows. */
export interface PageVisit {
  readonly c: Context;
  readonly db: Db;
  readonly settings: Settings;
  readonly service: ServiceParts | undefined;
  readonly scope: RepositoryScope;
  readonly paused: boolean;
  readonly problems: Problem[];
  readonly stages: { stage: Stage; count: number }[];
  readonly otherNeeds: { source: NeedSource; count: number }[];
  /** The problems, the tickets that need a person, and the other needs. */
  readonly needs: number;
}

export interface PageView {
  readonly title: string;
  readonly body: Child;
  /** Seconds between updates, for a page that is too costly to make every two. */
  readonly updateEvery?: number;
}

export interface PanelPage {
  readonly path: string;
  readonly view: (visit: PageVisit) => Promise<PageView>;
  readonly menu?: MenuPlace;
}

export const Document: FC<PropsWithChildren<{ title: string }>> = ({ title, children }) => (
  <>
    {raw('<!doctype html>')}
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Steward`}</title>
        <link rel="icon" href="/assets/icon.svg" />
        <link rel="stylesheet" href="/assets/panel.css" />
      </head>
      <body>{children}</body>
    </html>
  </>
);

export const Frame: FC<{ visit: PageVisit; view: PageView; pages: readonly PanelPage[] }> = ({
  visit,
  view,
  pages,
}) => (
  <Document title={visit.needs > 0 ? `(${visit.needs}) ${view.title}` : view.title}>
    <a class="skip button" href="#main">
      Skip to the content
    </a>
    <p id="connection" role="status"></p>
    <div id="page" data-update-every={view.updateEvery}>
      <Menu visit={visit} pages={pages} />
      <main id="main" tabindex={-1}>
        {visit.paused && (
          <p id="paused" class="callout amber">
            <strong>Steward is paused.</strong> Running turns finish. Evals, new turns, deliveries and replies
            wait.
          </p>
        )}
        {view.body}
      </main>
    </div>
    <p id="notice" role="status"></p>
    <script type="module" src="/assets/panel.js"></script>
  </Document>
);
