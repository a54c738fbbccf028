import type { FC } from 'hono/jsx';
import { repositoriesInWords } from '../../../config/repository.ts';
import { Action } from './controls.tsx';
import type { PageVisit, PanelPage } from './frame.tsx';
import { scopedLink } from './repository-filter.tsx';
import { figure } from './text.tsx';

const groups = ['Work', 'Guidance', 'Records'] as const;

/** A page's group in the menu, and its name there. */
export type MenuPlace = readonly [group: (typeof groups)[number], name: string];

/** A column beside the page. On a narrow screen it is a bar, and its button opens the list of pages. */
export const Menu: FC<{ visit: PageVisit; pages: readonly PanelPage[] }> = ({ visit, pages }) => {
  const { c, settings, scope, paused, needs } = visit;
  const here = `/${c.req.path.split('/')[1]}`;
  const count = needs > 0 && <span class="count">{figure(needs)}</span>;
  const link = ({ path, menu }: PanelPage): ReturnType<FC> => (
    <li>
      <a href={scopedLink(scope, path)} aria-current={here === path ? 'page' : undefined}>
        {menu?.[1]}
        {path === '/' && count}
      </a>
    </li>
  );
  return (
    <header class="top">
      <a class="brand" href="/">
        <img src="/assets/icon.svg" alt="" width="28" height="28" />
        <strong>Steward</strong>
        <span>{repositoriesInWords(settings)}</span>
      </a>
      <button class="button" id="open-menu" popovertarget="menu">
        Menu {count}
      </button>
      <nav id="menu" aria-label="Pages" popover="auto">
        <a
          class="button primary"
          href={scopedLink(scope, '/ask')}
          aria-current={c.req.path === '/ask' ? 'page' : undefined}
        >
          Ask for work
        </a>
        {groups.map((group) => (
          <div>
            <p id={`menu-${group}`}>{group}</p>
            <ul aria-labelledby={`menu-${group}`}>
              {pages.filter(({ menu }) => menu?.[0] === group).map(link)}
            </ul>
          </div>
        ))}
      </nav>
      <Action to={paused ? '/resume' : '/pause'} look={paused ? 'primary' : undefined}>
        {paused ? 'Resume' : 'Pause'}
      </Action>
    </header>
  );
};
