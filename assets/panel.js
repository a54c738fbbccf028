// Keeps a page of the panel up to date, and sends its forms without leaving it.
import { isBusy, whileBusy } from './buttons.js';
import { draftKey, editedRevision, newKey, watchDraft } from './draft.js';
import { discardUpdatesUnderWay, interval, patience, update } from './updates.js';

const notice = document.getElementById('notice');
let noticeTimer;

/** Only the notice of something `done` goes by itself. */
function announce(text, state) {
  clearTimeout(noticeTimer);
  notice.textContent = text;
  notice.className = state;
  if (state === 'done') noticeTimer = setTimeout(dismiss, 6000);
}

function dismiss() {
  notice.textContent = '';
}

/** The key of each send that got no answer, by what it sent. Sent again, it is known by that key. */
const unanswered = new Map();

/** Gives the notice to show. */
async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const draft = body.has('text') && !button.hasAttribute('data-keeps-draft') ? watchDraft() : undefined;
  const to = button.getAttribute('formaction') ?? form.action;
  const sent = `${to}?${body}`;
  if (!unanswered.has(sent)) unanswered.set(sent, newKey());
  body.set('key', draft ? draftKey() : unanswered.get(sent));
  try {
    const response = await fetch(to, { method: 'POST', body, signal: AbortSignal.timeout(patience) });
    const answer = await response.text();
    unanswered.delete(sent);
    // Status 202 leads to a page that asks for more, and that shows the draft again.
    if (response.status === 200) draft?.taken(response.headers.get('steward-revision'));
    if (response.headers.has('steward-next'))
      return await leaveFor(response.headers.get('steward-next'), answer);
    discardUpdatesUnderWay();
    await Promise.race([update(), new Promise((resolve) => setTimeout(resolve, interval))]);
    return [answer, response.ok ? 'done' : 'refused'];
  } catch {
    return ['Steward did not answer, so that may not have been done. Try again.', 'refused'];
  } finally {
    draft?.stop();
  }
}

/** It never settles, so the form stays busy until the next page is there. That page shows the notice. */
function leaveFor(path, answer) {
  sessionStorage.setItem('notice', answer);
  location.assign(path);
  return new Promise(() => {});
}

if (sessionStorage.getItem('notice')) announce(sessionStorage.getItem('notice'), 'done');
sessionStorage.removeItem('notice');
// A page that the browser has kept for its Back button would still be busy.
window.addEventListener('pageshow', ({ persisted }) => persisted && location.reload());

document.addEventListener('submit', async (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== 'post') return;
  event.preventDefault();
  if (isBusy(form) || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  announce('Sending…', 'busy');
  announce(...(await whileBusy(form, () => send(form, button))));
});

document.addEventListener('keydown', ({ key, ctrlKey, metaKey, repeat, target }) => {
  if (key === 'Escape') dismiss();
  if (key === 'Enter' && (ctrlKey || metaKey) && !repeat && target.matches('textarea')) {
    const button = target.form.querySelector('button');
    if (button) target.form.requestSubmit(button);
  }
});
notice.addEventListener('click', dismiss);

// A draft may be older than the page that it was put back into.
if (editedRevision() !== undefined) void update();
