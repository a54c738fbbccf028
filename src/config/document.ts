import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { Document, YAMLError } from 'yaml';
import type { z } from 'zod';
import { SetupError } from '../domain/setup-error.ts';
import { holdsSecret } from './secret-shapes.ts';
import { ambiguousNumber, parsedOnce } from './values.ts';
import { lacksSpaceAfterColon, findYamlSlip, spaceAfterColon } from './yaml-slips.ts';

const quoteIt = 'Put quotes around a value that has any of : # [ ] * ! & in it.';

/** A settings file as YAML, which refuses whatever is wrong in it with the line. */
export class SettingsDocument {
  readonly #name: string;
  readonly #lines = new LineCounter();
  readonly #yaml: Document;
  readonly #data: unknown;

  constructor(name: string, text: string, mostAliases = Infinity) {
    this.#name = name;
    const secretLine = text.split('\n').findIndex(holdsSecret) + 1;
    if (secretLine > 0) {
      throw this.#refusal(secretLine, 'This looks like a secret. Move it to the environment or to .env.');
    }

    this.#yaml = parseDocument(text, {
      lineCounter: this.#lines,
      prettyErrors: false,
      merge: true,
      logLevel: 'error',
    });
    // YAML reserves a leading @, but reads the value all the same, and `@login` can mean only one thing.
    const fault = [...this.#yaml.errors, ...this.#yaml.warnings].find(
      ({ code, pos }) => code !== 'BAD_SCALAR_START' || text[pos[0]] !== '@',
    );
    if (fault) {
      const line = this.#lineAt(fault.pos[0]);
      throw this.#refusal(line, describeFault(fault, text.split('\n')[line - 1]));
    }
    this.#data = this.#plainData(text, mostAliases);
  }

  has(key: string): boolean {
    return this.#yaml.has(key);
  }

  hasOnly(...keys: string[]): boolean {
    const { contents } = this.#yaml;
    return isMap(contents) && contents.items.length === keys.filter((key) => contents.has(key)).length;
  }

  read<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.#data ?? {}, parsedOnce);
    if (result.success) return result.data;
    // A misspelt key also makes the right one go missing. The misspelling is the cause.
    const { issues } = result.error;
    const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
    if (!issue) throw result.error;
    const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    const setting = path.filter((step) => typeof step === 'string').join('.');
    throw this.#refusal(this.#lineOf(path), `${setting || 'The file'} ${issue.message}`);
  }

  /** Values become the text that was written, unless YAML reads them as something that is spelt otherwise. */
  #plainData(text: string, mostAliases: number): unknown {
    let aliases = 0;
    visit(this.#yaml, {
      Scalar: (key, node, ancestors) => {
        if (key === 'key') return;
        const slip = findYamlSlip({ node, text, ancestors });
        if (slip) throw this.#refusal(this.#lineAt(node.range?.[0]), slip);
        if (node.value === null) node.value = undefined;
        else if (JSON.stringify(node.value) === node.source || ambiguousNumber.test(node.source ?? '')) {
          node.value = node.source;
        }
      },
      Alias: (_, node) => {
        if (++aliases > mostAliases)
          throw this.#refusal(
            this.#lineAt(node.range?.[0]),
            `This is more than ${mostAliases} aliases. Write the values out.`,
          );
        if (node.resolve(this.#yaml)) return;
        throw this.#refusal(this.#lineAt(node.range?.[0]), `YAML takes the * here for an alias. ${quoteIt}`);
      },
    });
    try {
      return this.#yaml.toJS();
    } catch (error) {
      throw this.#refusal(1, `Its aliases cannot be expanded (${String(error)}). Write the values out.`);
    }
  }

  /** The line of the deepest part of `path` that the file has. */
  #lineOf(path: readonly PropertyKey[]): number {
    let node: unknown = this.#yaml.contents;
    let offset: number | undefined;
    for (const step of path) {
      let found: unknown;
      if (isMap(node)) {
        const pair = node.items.find(({ key }) => isScalar(key) && String(key.value) === step);
        // A single item may stand for a list, so an index can meet a map.
        if (typeof step === 'number') continue;
        [found, node] = [pair?.key, pair?.value];
      } else if (isSeq(node)) {
        found = node = node.items[Number(step)];
      }
      if (!isNode(found)) break;
      offset = found.range?.[0];
    }
    return this.#lineAt(offset);
  }

  #lineAt(offset = 0): number {
    return Math.max(1, this.#lines.linePos(offset).line);
  }

  #refusal(line: number, message: string): SetupError {
    return new SetupError('settings', `${this.#name}:${line}: ${message.replace(/\p{Cc}/gu, ' ')}`);
  }
}

function describeFault({ code, message }: YAMLError, line = ''): string {
  if (line.includes('\u00A0'))
    return 'This line has a no-break space, as pasted text often does. Type its spaces again.';
  if (line.startsWith('```')) return 'This is a Markdown code fence. Remove it, and the one at the end.';
  if (lacksSpaceAfterColon(line)) return spaceAfterColon;
  if (/[“”]/.test(line)) return `This line has curly quotes, which quote nothing. Type straight ones (").`;
  switch (code) {
    case 'DUPLICATE_KEY':
      return 'This key appears twice in its section. Keep one.';
    case 'TAB_AS_INDENT':
      return 'This line is indented with a tab. Indent with spaces.';
    case 'MULTIPLE_DOCS':
      return 'A second YAML document starts here. Remove the --- line.';
    default:
      return `This is not valid YAML (${message}). Check the indentation. ${quoteIt}`;
  }
}
