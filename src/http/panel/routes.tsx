import { readFileSync } from 'node:fs';
import { type Context, type Handler, Hono } from 'hono';
import * as queries from '../../app/queries/index.ts';
import { needsPerson } from '../../domain/stage.ts';
import { isPaused } from '../../ledger/facts.ts';
import type { PanelContext } from './app.tsx';
import { decisionsPage, triggerPage, triggersPage } from './pages/judgements.tsx';
import { overviewPage } from './pages/overview.tsx';
import { policyPage } from './pages/policy.tsx';
import { revisionPage } from './pages/prompt-revision.tsx';
import { editorPage, promptsPage } from './pages/prompts.tsx';
import { ticketPage } from './pages/ticket.tsx';
import { ticketsPage } from './pages/tickets.tsx';
import { transcriptPage } from './pages/transcript.tsx';
import { Frame, type PageView, type PageVisit } from './parts/frame.tsx';
import { scopeIn } from './parts/repository-filter.tsx';

export function pageRoutes(context: PanelContext): Hono {
  const page =
    (view: (visit: PageVisit) => Promise<PageView>): Handler =>
    async (c) => {
      const visit = await visitOf(context, c);
      return c.html(<Frame visit={visit} view={await view(visit)} />);
    };
  return new Hono()
    .get('/', page(overviewPage))
    .get('/tickets', page(ticketsPage))
    .get('/tickets/:id', page(ticketPage))
    .get('/tickets/:id/transcript', page(transcriptPage))
    .get('/decisions', page(decisionsPage))
    .get('/triggers', page(triggersPage))
    .get('/triggers/:id', page(triggerPage))
    .get('/policy', page(policyPage))
    .get('/prompts', page(promptsPage))
    .get('/prompts/revisions/:revision', page(revisionPage))
    .get('/prompts/:part', page(editorPage));
}

async function visitOf({ settings, operator }: PanelContext, c: Context): Promise<PageVisit> {
  const { db } = operator.ledger;
  const problems = await queries.allProblems(db, settings);
  const scope = await scopeIn(c, db);
  const stages = await queries.stageCounts(db, scope.keys);
  const waiting = stages.reduce((sum, { stage, count }) => sum + (needsPerson(stage) ? count : 0), 0);
  return {
    c,
    db,
    settings,
    scope,
    problems,
    stages,
    needs: waiting + problems.length,
    paused: await isPaused(db),
  };
}

const shipped = (name: string): URL => new URL(`../../../assets/${name}`, import.meta.url);

const assets = [
  ['frame.css', 'text/css', shipped('frame.css')],
  ['parts.css', 'text/css', shipped('parts.css')],
  ['ticket.css', 'text/css', shipped('ticket.css')],
  ['icon.svg', 'image/svg+xml', shipped('icon.svg')],
  ['panel.js', 'text/javascript', shipped('panel.js')],
  ['buttons.js', 'text/javascript', shipped('buttons.js')],
  ['draft.js', 'text/javascript', shipped('draft.js')],
  ['updates.js', 'text/javascript', shipped('updates.js')],
  ['idiomorph.js', 'text/javascript', new URL(import.meta.resolve('idiomorph'))],
] as const;

/** Read once, so that an upgrade on disk cannot change them under a running service. */
export function assetRoutes(): Hono {
  const routes = new Hono();
  for (const [name, type, file] of assets) {
    const text = readFileSync(file, 'utf8');
    const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-cache' };
    routes.get(`/assets/${name}`, (c) => c.body(text, 200, headers));
  }
  return routes;
}
