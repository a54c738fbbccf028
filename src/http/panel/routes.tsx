import { readdirSync, readFileSync } from 'node:fs';
import { type Context, Hono } from 'hono';
import * as queries from '../../app/queries/index.ts';
import { needsPerson } from '../../domain/stage.ts';
import { isPaused } from '../../ledger/facts.ts';
import { problemsWithSubjects } from '../../ledger/problems.ts';
import type { PanelContext } from './app.tsx';
import { needSources } from './need-list.ts';
import { pages } from './page-list.ts';
import { auditDownload } from './pages/audit.tsx';
import { Frame, type PageVisit } from './parts/frame.tsx';
import { scopeIn } from './parts/repository-filter.tsx';

export function pageRoutes(context: PanelContext): Hono {
  const routes = new Hono();
  for (const { path, view } of pages)
    routes.get(path, async (c) => {
      const visit = await readPageVisit(context, c);
      return c.html(<Frame visit={visit} view={await view(visit)} pages={pages} />);
    });
  for (const format of ['csv', 'json'] as const)
    routes.get(`/audit.${format}`, (c) => auditDownload(c, context.operator.ledger.db, format));
  return routes;
}

async function readPageVisit({ settings, operator, service }: PanelContext, c: Context): Promise<PageVisit> {
  const { db } = operator.ledger;
  const scope = await scopeIn(c, db);
  const problems = (await queries.allProblems(db, settings, problemsWithSubjects)).filter(
    ({ repository }) => !repository || (scope.keys?.includes(repository) ?? true),
  );
  const stages = await queries.stageCounts(db, scope.keys);
  const waiting = stages.reduce((sum, { stage, count }) => sum + (needsPerson(stage) ? count : 0), 0);
  const otherNeeds = await Promise.all(
    needSources.map(async (source) => ({ source, count: await source.count(db, scope.keys) })),
  );
  return {
    c,
    db,
    settings,
    service,
    scope,
    problems,
    stages,
    otherNeeds,
    needs: otherNeeds.reduce((sum, { count }) => sum + count, waiting + problems.length),
    paused: await isPaused(db),
  };
}

const shipped = new URL('../../../assets/', import.meta.url);

/** Read once, so that an upgrade on disk cannot change them under a running service. */
export function assetRoutes(): Hono {
  const routes = new Hono();
  const read = (name: string): string => readFileSync(new URL(name, shipped), 'utf8');
  const named = (ending: string): string[] =>
    readdirSync(shipped)
      .filter((name) => name.endsWith(ending))
      .sort();
  const serve = (name: string, type: string, text: string): void => {
    const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-cache' };
    routes.get(`/assets/${name}`, (c) => c.body(text, 200, headers));
  };
  // A page's own rules come after the shared ones.
  const styles = new Set(['frame.css', 'parts.css', ...named('.css')]);
  serve('panel.css', 'text/css', [...styles].map(read).join('\n'));
  serve('icon.svg', 'image/svg+xml', read('icon.svg'));
  serve('idiomorph.js', 'text/javascript', read(import.meta.resolve('idiomorph')));
  for (const name of named('.js')) serve(name, 'text/javascript', read(name));
  return routes;
}
