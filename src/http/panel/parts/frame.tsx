import type { Context } from 'hono';
import { raw } from 'hono/html';
import type { Child, FC, PropsWithChildren } from 'hono/jsx';
import type { Settings } from '../../../config/index.ts';
import { repositoriesInWords } from '../../../config/repository.ts';
import type { Stage } from '../../../domain/stage.ts';
import type { Db } from '../../../ledger/database.ts';
import type { Problem } from '../../../ledger/problems.ts';
import { Action } from './controls.tsx';
import { type RepositoryScope, scopedLink } from './repository-filter.tsx';
import { figure } from './text.tsx';

/** A request for a page, with what every page knows. */
export interface PageVisit {
  readonly c: Context;
  readonly db: Db;
  readonly settings: Settings;
  readonly scope: RepositoryScope;
  readonly paused: boolean;
  readonly problems: Problem[];
  readonly stages: { stage: Stage; count: number }[];
  /** The problems, and the tickets that need a person. */
  readonly needs: number;
}

export interface PageView {
  readonly title: string;
  readonly body: Child;
}

const places = [
  ['Overview', '/'],
  ['Tickets', '/tickets'],
  ['Decisions', '/decisions'],
  ['Triggers', '/triggers'],
  ['Policy', '/policy'],
  ['Prompts', '/prompts'],
] as const;

export const Document: FC<PropsWithChildren<{ title: string }>> = ({ title, children }) => (
  <>
    {raw('<!doctype html>')}
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Steward`}</title>
        <link rel="icon" href="/assets/icon.svg" />
        <link rel="stylesheet" href="/assets/frame.css" />
        <link rel="stylesheet" href="/assets/parts.css" />
        <link rel="stylesheet" href="/assets/ticket.css" />
      </head>
      <body>{children}</body>
    </html>
  </>
);

export const Frame: FC<{ visit: PageVisit; view: PageView }> = ({ visit, view }) => (
  <Document title={visit.needs > 0 ? `(${visit.needs}) ${view.title}` : view.title}>
    <a class="skip button" href="#main">
      Skip to the content
    </a>
    <p id="connection" role="status"></p>
    <div id="page">
      <Header {...visit} />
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

const Header: FC<PageVisit> = ({ c, settings, scope, paused, needs }) => (
  <header class="top">
    <a class="brand" href="/">
      <img src="/assets/icon.svg" alt="" width="22" height="22" />
      <strong>Steward</strong>
      <span>{repositoriesInWords(settings)}</span>
    </a>
    <nav aria-label="Pages">
      {places.map(([name, path]) => (
        <a
          href={scopedLink(scope, path)}
          aria-current={`/${c.req.path.split('/')[1]}` === path ? 'page' : undefined}
        >
          {name}
          {path === '/' && needs > 0 && <span class="count">{figure(needs)}</span>}
        </a>
      ))}
    </nav>
    <Action to={paused ? '/resume' : '/pause'} look={paused ? 'primary' : undefined}>
      {paused ? 'Resume' : 'Pause'}
    </Action>
  </header>
);
