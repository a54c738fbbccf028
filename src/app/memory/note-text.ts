// What may be the text of a note.
import { holdsSecret, namesSecret } from '../../config/secret-shapes.ts';
import { faults } from '../../domain/memory-words.ts';
import { characterCount, memoryLimits } from '../../domain/memory.ts';
import { visibleText } from '../../intake/visible-text.ts';
import { holdsQuote, noteStartIn } from '../../intake/memory-commands.ts';

/** What a known secret has become by the time that it gets here. */
const redaction = '[redacted]';

const assignment =
  /\b([a-z][\w-]{2,60}(?: key)?)["'`*]{0,2}(?: ?[=:] ?| is )["'`]?(?=([\w+/=!@#%^&*.-]{8,200}))/gi;

/** A note is kept for good and goes to every model, so it is also refused for a value that is only called a secret. */
function showsSecret(text: string): boolean {
  if (text.includes(redaction) || holdsSecret(text)) return true;
  return [...text.matchAll(assignment)].some(
    ([, name = '', value = '']) =>
      namesSecret(name.replace(/[ -]/g, '_')) &&
      /\d/.test(value) &&
      /[a-z]/.test(value) &&
      !/^\.{0,2}\/|\.[a-z]{2,5}\.?$/.test(value),
  );
}

/** The note as its readers saw it, or why it cannot be one. `written` has been redacted. */
export function parseNoteText(written: string): { text: string } | { fault: string } {
  if (showsSecret(written)) return { fault: faults.secret };
  const text = visibleText(written.replace(/\r\n?/g, '\n')).trim();
  if (text === '') return { fault: faults.empty };
  if (characterCount(text) > memoryLimits.length) return { fault: faults.tooLong(characterCount(text)) };
  return showsSecret(text) ? { fault: faults.secret } : { text };
}

/** The same for a message in a thread, which may carry another's words. */
export function parseOwnNote(written: string): ReturnType<typeof parseNoteText> {
  const note = parseNoteText(written);
  return 'text' in note && holdsQuote(note.text) ? { fault: faults.quote } : note;
}

/** For what is read from a source. A `remember:` that shows a secret loses its words before anything stores them. */
export function redactingNotes(
  redact: (text: string) => string,
  handles: readonly string[],
): (text: string) => string {
  return (written) => {
    const text = redact(written);
    const start = noteStartIn(text, handles);
    return start !== undefined && showsSecret(text.slice(start))
      ? `${text.slice(0, start)} ${redaction}`
      : text;
  };
}
