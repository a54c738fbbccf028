// Keeps what is typed into the page's text box until Steward has taken it.

const box = document.querySelector('textarea');
/** In a prompt's editor, the revision that the text started from. It is stored with the text. */
const base = document.getElementById('base');
const name = `draft:${box?.form.getAttribute('action')}`;

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');
let key = newKey();
/** The text and key of the last send that is not known to be taken. */
let unconfirmed;
const newSlot = () => `${name} ${newKey()}`;
/** Where this tab's draft is in `localStorage`, to outlast the tab. */
let slot = newSlot();

/** The same for as long as the text is. By it Steward knows a text that is sent a second time. */
export const draftKey = () => key;
export const editedRevision = () => base?.value;

/** A tab finds its own draft in `sessionStorage`. */
function store() {
  const draft = JSON.stringify({
    text: box.value,
    base: base?.value,
    key,
    unconfirmed,
    slot,
    at: Date.now(),
  });
  sessionStorage.setItem(name, draft);
  localStorage.setItem(slot, draft);
  document.body.classList.add('drafting');
}

function remember() {
  key = box.value.trim() === unconfirmed?.text ? unconfirmed.key : newKey();
  // Even an emptied box is stored first, so that a tab which shares the slot moves out.
  store();
  if (box.value === box.defaultValue) forget();
}

function forget() {
  sessionStorage.removeItem(name);
  localStorage.removeItem(slot);
  slot = newSlot();
  key = newKey();
  document.body.classList.remove('drafting');
}

/** A new tab takes up the latest draft, whose own tab may still be open. That one moves out once they differ. */
function leaveSlotTo(stored) {
  if (!stored || JSON.parse(stored).text === box.value) return;
  slot = newSlot();
  store();
}

function latestDraft() {
  const slots = Object.keys(localStorage).filter((each) => each.startsWith(`${name} `));
  return slots.map((each) => JSON.parse(localStorage.getItem(each))).sort((a, b) => b.at - a.at)[0];
}

function putBack() {
  const draft = JSON.parse(sessionStorage.getItem(name)) ?? latestDraft();
  if (draft) {
    ({ key, unconfirmed } = draft);
    if (JSON.parse(localStorage.getItem(draft.slot))?.text === draft.text) ({ slot } = draft);
  }
  // On a slow link, a person can type before this script has arrived.
  if (box.value !== box.defaultValue) {
    if (draft) box.value = `${draft.text}\n${box.value}`;
    return remember();
  }
  if (!draft) return;
  if (draft.text.trim() === box.defaultValue.trim()) return forget();
  box.value = draft.text;
  if (base) base.value = draft.base;
  store();
}

/** For the time of a send. When the text has been `taken`, all that was typed meanwhile stays. */
export function watchDraft() {
  const sent = box.value;
  unconfirmed = { text: sent.trim(), key };
  if (sent !== box.defaultValue) store();
  let rewritten = false;
  const watch = () => (rewritten ||= !box.value.startsWith(sent));
  box.addEventListener('input', watch);
  return {
    taken(revision) {
      unconfirmed = undefined;
      if (base) {
        base.value = revision;
        box.defaultValue = sent;
        // A box that has been reset shows the text of the next update.
        if (box.value === sent) box.form.reset();
      } else if (!rewritten) box.setRangeText('', 0, sent.length, 'preserve');
      if (box.value === box.defaultValue) forget();
      else remember();
    },
    stop: () => box.removeEventListener('input', watch),
  };
}

if (box) {
  putBack();
  box.addEventListener('input', remember);
  window.addEventListener('storage', (event) => event.key === slot && leaveSlotTo(event.newValue));
  document.addEventListener('click', ({ target }) => {
    if (!target.matches('[data-discard]') || !confirm('Discard what you have typed?')) return;
    forget();
    location.replace(location.pathname);
  });
}
