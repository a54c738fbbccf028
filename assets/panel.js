// Keeps a page of the panel up to date, and sends its forms without leaving it.
import { isBusy, whileBusy } from './buttons.js';
import { draftKey, editedRevision, watchDraft } from './draft.js';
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

/** Gives the notice to show. */
async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const draft = body.has('text') ? watchDraft() : undefined;
  if (draft) body.set('key', draftKey());
  try {
    const to = button.getAttribute('formaction') ?? form.action;
    const response = await fetch(to, { method: 'POST', body, signal: AbortSignal.timeout(patience) });
    const answer = await response.text();
    if (response.ok) draft?.taken(response.headers.get('steward-revision'));
    discardUpdatesUnderWay();
    await Promise.race([update(), new Promise((resolve) => setTimeout(resolve, interval))]);
    return [answer, response.ok ? 'done' : 'refused'];
  } catch {
    return ['Steward did not answer, so that may not have been done. Try again.', 'refused'];
  } finally {
    draft?.stop();
  }
}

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
