// Keeps what is typed into the page's text box until Steward has taken it.

const box = document.querySelector('textarea');
/** In a prompt's editor, the revision that the text started from. It is stored with the text. */
const base = document.getElementById('base');
const name = `draft:${box?.form.getAttribute('action')}`;

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');
let key = newKey();

/** Changes whenever the text does. By it Steward knows a text that is sent a second time. */
export const draftKey = () => key;
export const editedRevision = () => base?.value;

const storedIn = (storage) => JSON.parse(storage.getItem(name));

/** Each tab has its own draft in `sessionStorage`. The latest of any tab is in `localStorage`, to outlast the tab. */
function remember() {
  if (box.value === box.defaultValue) return forget();
  key = newKey();
  const draft = JSON.stringify({ text: box.value, base: base?.value, key });
  for (const storage of [sessionStorage, localStorage]) storage.setItem(name, draft);
  document.body.classList.add('drafting');
}

function forget() {
  sessionStorage.removeItem(name);
  if (storedIn(localStorage)?.key === key) localStorage.removeItem(name);
  key = newKey();
  document.body.classList.remove('drafting');
}

function putBack() {
  const draft = storedIn(sessionStorage) ?? storedIn(localStorage);
  // On a slow link, a person can type before this script has arrived.
  if (box.value !== box.defaultValue) {
    if (draft) box.value = `${draft.text}\n${box.value}`;
    return remember();
  }
  if (!draft) return;
  ({ key } = draft);
  if (draft.text.trim() === box.defaultValue.trim()) return forget();
  box.value = draft.text;
  if (base) base.value = draft.base;
  document.body.classList.add('drafting');
}

/** For the time of a send. When the text has been `taken`, all that was typed meanwhile stays. */
export function watchDraft() {
  const sent = box.value;
  let rewritten = false;
  const watch = () => (rewritten ||= !box.value.startsWith(sent));
  box.addEventListener('input', watch);
  return {
    taken(revision) {
      if (base) {
        base.value = revision;
        box.defaultValue = sent;
        // A box that has been reset shows the text of the next update.
        if (box.value === sent) box.form.reset();
      } else if (!rewritten) box.setRangeText('', 0, sent.length, 'preserve');
      remember();
    },
    stop: () => box.removeEventListener('input', watch),
  };
}

if (box) {
  putBack();
  box.addEventListener('input', remember);
  document.addEventListener('click', ({ target }) => {
    if (!target.matches('[data-discard]') || !confirm('Discard what you have typed?')) return;
    forget();
    location.replace(location.pathname);
  });
}
