// Reads the page again every few seconds, and changes only what differs.
import { guardingButtons } from './buttons.js';
import { editedRevision } from './draft.js';
import { Idiomorph } from './idiomorph.js';

export const interval = 2000;
export const patience = 15_000;
const [page, connection] = ['page', 'connection'].map((id) => document.getElementById(id));

let etag = '';
let begun = 0;
let shown = 0;
let pollTimer;

export async function update() {
  const mine = ++begun;
  const base = editedRevision();
  try {
    const response = await fetch(base === undefined ? location.href : `${location.pathname}?base=${base}`, {
      headers: { 'if-none-match': etag },
      signal: AbortSignal.timeout(patience),
    });
    const html = await response.text();
    if (mine <= shown) return;
    shown = mine;
    if (response.ok) {
      show(new DOMParser().parseFromString(html, 'text/html'));
      etag = response.headers.get('etag');
    }
    if (response.status === 401) warn('You are signed out, so this page is out of date. Reload it.');
    else warn(response.status < 400 ? '' : 'Steward cannot update this page. Its log has the cause.');
  } catch {
    if (mine > shown) warn('Steward does not answer, so this page is out of date. Trying again…');
  }
}

/** After an action, they could show the page as it was before it. */
export function discardUpdatesUnderWay() {
  shown = begun;
}

/** What the reader has unfolded, typed or resized, and what the page's script has marked. */
function belongsToBrowser(name, node) {
  if (['open', 'aria-disabled', 'aria-busy'].includes(name)) return true;
  const entered = ['value', 'style', 'checked', 'selected'].includes(name);
  return entered && node.matches('textarea, select, select option, input:not([type=hidden]), #base');
}

function show(fresh) {
  localiseTimes(fresh);
  document.title = fresh.title;
  const callbacks = { beforeAttributeUpdated: (name, node) => !belongsToBrowser(name, node) };
  guardingButtons(() => Idiomorph.morph(page, fresh.getElementById('page'), { callbacks }));
}

function localiseTimes(root) {
  const now = new Date();
  for (const time of root.querySelectorAll('time')) {
    const date = new Date(time.dateTime);
    time.title = date.toLocaleString('sv-SE');
    if (!time.matches('.clock')) continue;
    if (date.toDateString() === now.toDateString()) time.textContent = time.title.slice(11);
    else time.textContent = time.title.slice(date.getFullYear() === now.getFullYear() ? 5 : 0, 16);
  }
}

function warn(text) {
  if (connection.textContent !== text) connection.textContent = text;
}

/** A hidden tab still shows the count in its title, so it updates too, but seldom. */
function poll() {
  clearTimeout(pollTimer);
  const visible = Number(page.dataset.updateEvery) * 1000 || interval;
  pollTimer = setTimeout(() => update().then(poll), Math.max(visible, document.hidden ? 15 * interval : 0));
}

document.addEventListener('visibilitychange', () => document.hidden || update().then(poll));
localiseTimes(document);
poll();
