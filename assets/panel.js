// Keeps a page of the panel up to date, and sends its forms without leaving it.
import { Idiomorph } from './idiomorph.js';

const interval = 2000;
const patience = 15_000;
const [page, notice, connection] = ['page', 'notice', 'connection'].map((id) => document.getElementById(id));

let shown = '';
let newestRefresh = 0;
let noticeTimer;
let pollTimer;
const sending = new WeakSet();

/** A form marked `data-keep` is left as it is, but for the refresh after it was `saved`. */
async function refresh({ saved = false } = {}) {
  const mine = ++newestRefresh;
  if (saved) delete page.dataset.source;
  try {
    const headers = saved ? {} : { 'if-none-match': shown };
    const signal = AbortSignal.timeout(patience);
    const response = await fetch(page.dataset.source ?? location.href, { headers, signal });
    const html = await response.text();
    if (mine !== newestRefresh && !saved) return;
    if (response.ok) {
      show(new DOMParser().parseFromString(html, 'text/html'), saved);
      shown = response.headers.get('etag');
    }
    if (response.status === 401) warn('You are signed out, so this page is out of date. Reload it.');
    else warn(response.status < 400 ? '' : 'Steward cannot update this page. Its log has the cause.');
  } catch {
    warn('Steward does not answer, so this page is out of date. Trying again…');
  }
}

function show(fresh, saved) {
  localiseTimes(fresh);
  document.title = fresh.title;
  Idiomorph.morph(page, fresh.getElementById('page'), {
    callbacks: {
      beforeNodeMorphed: (node) => saved || !node.matches?.('[data-keep]'),
      // What the reader has unfolded, typed or resized is theirs.
      beforeAttributeUpdated: (name, node) =>
        name !== 'open' && !(node.matches('textarea, [type=search]') && ['value', 'style'].includes(name)),
    },
  });
}

function localiseTimes(root) {
  for (const time of root.querySelectorAll('time')) {
    const date = new Date(time.dateTime);
    time.title = date.toLocaleString('sv-SE');
    if (!time.matches('.clock')) continue;
    const today = date.toDateString() === new Date().toDateString();
    time.textContent = today ? time.title.slice(11) : time.title.slice(5, 16);
  }
}

function warn(text) {
  if (connection.textContent !== text) connection.textContent = text;
}

/** A refusal stays until it is dismissed or replaced. */
function announce(text, done) {
  clearTimeout(noticeTimer);
  notice.textContent = text;
  notice.classList.toggle('refused', !done);
  if (done) noticeTimer = setTimeout(dismiss, 6000);
}

function dismiss() {
  notice.textContent = '';
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const response = await fetch(button.getAttribute('formaction') ?? form.action, { method: 'POST', body });
  const answer = await response.text();
  // What was typed while the request was on its way has not been sent.
  const sent = response.ok && new FormData(form).get('text') === body.get('text');
  await refresh({ saved: response.ok && form.matches('[data-keep]') });
  if (sent) form.reset();
  announce(answer, response.ok);
}

/** A hidden tab still shows the count in its title, so it updates too, but seldom. */
function poll() {
  clearTimeout(pollTimer);
  pollTimer = setTimeout(() => refresh().then(poll), document.hidden ? 15 * interval : interval);
}

document.addEventListener('submit', (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== 'post') return;
  event.preventDefault();
  if (sending.has(form) || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  sending.add(form);
  send(form, button)
    .catch(() => announce('Steward did not answer. See whether it was done before you try again.', false))
    .finally(() => sending.delete(form));
});

document.addEventListener('keydown', ({ key, ctrlKey, metaKey, target }) => {
  if (key === 'Escape') dismiss();
  if (key === 'Enter' && (ctrlKey || metaKey) && target.matches('textarea')) {
    target.form.requestSubmit(target.form.querySelector('button'));
  }
});
notice.addEventListener('click', dismiss);
document.addEventListener('visibilitychange', () => document.hidden || refresh().then(poll));

localiseTimes(document);
poll();
