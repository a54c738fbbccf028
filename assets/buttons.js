// Makes one press one action, on the button that the person saw.

/** A click that comes sooner than this after a button has changed was meant for what was there before. */
const timeToSee = 700;

const busy = new Set();
/** Each button that has just appeared, moved or changed, with the timer that frees it. */
const changed = new Map();

const actionButtons = () =>
  [...document.querySelectorAll('button')].filter(({ form }) => form?.method === 'post');

export const isBusy = (form) => busy.has(form);

/** `disabled` would take the focus away, so the buttons are only marked, and their clicks are dropped below. */
function mark() {
  for (const button of actionButtons()) {
    button.ariaBusy = busy.has(button.form) ? 'true' : null;
    button.ariaDisabled = busy.has(button.form) || changed.has(button) ? 'true' : null;
  }
}

export async function whileBusy(form, work) {
  busy.add(form);
  mark();
  try {
    return await work();
  } finally {
    busy.delete(form);
    mark();
  }
}

/** Where a button is, what it says and what it would send. */
function describe(button) {
  const { x, y } = button.getBoundingClientRect();
  const fields = [...button.form.querySelectorAll('[type=hidden]')].map(({ value }) => value);
  return JSON.stringify([Math.round(x), Math.round(y), button.textContent, button.form.action, fields]);
}

export function guardingButtons(changePage) {
  const before = new Map(actionButtons().map((button) => [button, describe(button)]));
  changePage();
  for (const button of actionButtons()) {
    if (before.get(button) === describe(button)) continue;
    clearTimeout(changed.get(button));
    changed.set(button, setTimeout(free, timeToSee, button));
  }
  mark();
}

function free(button) {
  changed.delete(button);
  mark();
}

// The second click of a double click may land on the next row's button or link.
function dropUnmeantClick(event) {
  const control = event.target.closest('button, .act a');
  if (!control || (event.detail <= 1 && control.ariaDisabled !== 'true')) return;
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener('click', dropUnmeantClick, { capture: true });
document.addEventListener('keydown', (event) => {
  if (event.key === 'Enter' && event.repeat && event.target.matches('button')) event.preventDefault();
});
