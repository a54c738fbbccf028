import { isPair, isScalar, isSeq, type Scalar } from 'yaml';

// Valid YAML that says something other than what was meant. Each message continues the setting's name.

/** A value as YAML read it, and where it stands. */
export interface WrittenValue {
  readonly node: Scalar;
  /** The file's whole text. */
  readonly text: string;
  readonly ancestors: readonly unknown[];
}

const commands = ['check', 'prepare'];
const prose = ['instruction'];
const paths = ['stateDir', 'mounts', 'login', 'key', 'cert', 'ca', 'protectedPaths'];

export const spaceAfterColon = 'Write "key: value", with a plain colon and a space after it.';
export const lacksSpaceAfterColon = (line: string): boolean =>
  /^\s*(- +id|(?!team:|permission:|(?:feishu|slack):\w)\w+) *(:[^\s/]|[=\uFF1A])/.test(line);

/** The name of the setting and its slip, if the value has one. */
export function findYamlSlip(written: WrittenValue): string | undefined {
  const keys = written.ancestors.flatMap((step) =>
    isPair(step) && isScalar(step.key) ? [String(step.key.value)] : [],
  );
  const key = keys.at(-1) ?? '';
  const slip =
    lostStart(key, written) ??
    lostEnd(key, written) ??
    joinedLines(key, written) ??
    takenAsTyped(key, written);
  return slip && key ? `${keys.join('.')} ${slip}` : undefined;
}

function lostStart(key: string, { node, text }: WrittenValue): string | undefined {
  const isStrayAnchor =
    node.anchor !== undefined && [...prose, ...commands].includes(key) && !text.includes(`*${node.anchor}`);
  if (node.tag !== '!' && !isStrayAnchor) return undefined;
  return `starts with a ${isStrayAnchor ? '&' : '!'}, which YAML drops. Put quotes around the whole value.`;
}

function lostEnd(key: string, written: WrittenValue): string | undefined {
  const { node, text } = written;
  const [start, end] = node.range ?? [];
  if (node.type !== 'PLAIN' || end === undefined) return undefined;
  const rest = text.slice(end);
  const comment =
    /^[ \t]*#(.*)/.exec(rest)?.[1] ?? (prose.includes(key) ? wrappedAtHash(rest, written) : undefined);
  if (comment === undefined || !continues(key, text.slice(start, end), comment)) return undefined;
  return 'ends at the #, which starts a comment in YAML. Put quotes around the whole value, or write a comment as "# note".';
}

/** A sentence that was wrapped just before a # goes on in the next line, deeper than its key. */
function wrappedAtHash(rest: string, { text, ancestors }: WrittenValue): string | undefined {
  const [, indent = '', comment = ''] = /^[ \t\r]*\n( +)#(.*)/.exec(rest) ?? [];
  const pair = ancestors.at(-1);
  const keyAt = (isPair(pair) && isScalar(pair.key) ? pair.key.range?.[0] : undefined) ?? 0;
  const isDeeper = indent.length > keyAt - (text.lastIndexOf('\n', keyAt) + 1);
  const isSetting = /^ *(- +)?(id|instruction|enabled):/.test(comment);
  return /^\d/.test(comment) || (isDeeper && !isSetting) ? comment : undefined;
}

/** `# a note` is a comment, but `#12` is the rest of the sentence. */
function continues(key: string, value: string, comment: string): boolean {
  const isNumber = /^\d/.test(comment);
  if (paths.includes(key)) return isNumber;
  if (commands.includes(key)) {
    const endsInsideQuotes = /["']/.test(value.replace(/\\.|"[^"]*"|'[^']*'/g, ''));
    return isNumber || endsInsideQuotes;
  }
  if (![...prose, 'label', 'id'].includes(key)) return false;
  const isUnfinished =
    /(\b(a|an|the|in|of|with|to|for|as|like|and|or|by)|,)$/.test(value) && value.includes(' ');
  return /^[^\s#]/.test(comment) || isUnfinished || (/^ \d/.test(comment) && !/[.!?]$/.test(value));
}

function joinedLines(key: string, { node, text }: WrittenValue): string | undefined {
  if (prose.includes(key) || node.type === 'BLOCK_LITERAL') return undefined;
  const [start = 0, end] = node.range ?? [];
  const lines = unwrapped(text.slice(start, end), start - (text.lastIndexOf('\n', start) + 1)).slice(
    node.type === 'BLOCK_FOLDED' ? 1 : 0,
  );
  if (lines.filter(Boolean).length < 2) return undefined;
  if (!commands.includes(key)) {
    if (node.type !== 'PLAIN' && !paths.includes(key)) return undefined;
    if (lines.some(lacksSpaceAfterColon)) return `is read as one value. ${spaceAfterColon}`;
    return 'has several lines, which YAML joins into one value. Start each item of a list with "- ".';
  }
  // YAML keeps a line break that it was told to keep, by a blank line or by deeper indentation.
  const joined = lines.filter((line, index) => {
    const above = lines[index - 1];
    if (!above || !line || String(node.value).includes(`${above}\n`)) return false;
    if (above.endsWith('\\')) return node.type !== 'QUOTE_DOUBLE';
    if (/[&|;({<>]$|(^|[\s;])(do|then|else)$/.test(above) || /^[-&|;<>]/.test(line)) return false;
    return node.type === 'PLAIN' || startsCommand(line, above);
  });
  if (joined.length === 0) return undefined;
  return `has several lines, which YAML joins into one command. Put a bar after the colon (${key}: |), or join them with &&.`;
}

/** Where YAML libraries and formatters wrap a long value. */
const wrapColumn = 80;

/** The trimmed lines of a value that starts at `column`, without the breaks after which no word would have fitted. */
function unwrapped(source: string, column: number): string[] {
  const lines: string[] = [];
  let width = 0;
  for (const [index, written] of source.split('\n').entries()) {
    const line = written.trim();
    const above = lines.at(-1) ?? '';
    // They wrap only at a single space, and add no shell's continuation.
    const [word = ''] = /^\S+(\s{2,}\S+)*/.exec(line) ?? [];
    const isWrapped =
      word && above && !/^>[-+\d]*(\s+#.*)?$| \\$/.test(above) && width + 1 + word.length >= wrapColumn;
    if (isWrapped) lines[lines.length - 1] = `${above} ${line}`;
    else lines.push(line);
    width = written.trimEnd().length + (index === 0 ? column : 0);
  }
  return lines;
}

/** After `>` or in quotes, one long command is usual, so only a line that looks like another is a slip. */
function startsCommand(line: string, above: string): boolean {
  const [program, earlier] = [line, above].map((each) => each.replace(/^["']/, '').split(' ')[0]);
  // A bare word or `./script`, perhaps after `NAME=value`.
  return program === earlier || /^(\w+=\S* +)*(\.\/|[A-Za-z_][\w+-]*(\.\d+)?(\s|["']?$))/.test(line);
}

/** What a shell or a word processor would read otherwise than YAML does. */
function takenAsTyped(key: string, { node, ancestors }: WrittenValue): string | undefined {
  const { value } = node;
  if (typeof value !== 'string' || prose.includes(key)) return undefined;
  if (node.type === 'PLAIN' && /^[“”„‘’«]|[“”»]$/.test(value)) {
    return 'has curly quotes, which YAML takes as part of the value. Type straight ones (").';
  }
  if ([...commands, 'command', 'env'].includes(key)) return undefined;
  const isPattern = key === 'protectedPaths';
  if ((isPattern ? /^\$\{?[A-Z]/ : /\$[{(]|(^|\/)\$[A-Za-z_]|^%\w+%/).test(value)) return namesVariable;
  // Web frameworks have files such as `$id.tsx`, so in a pattern only capitals make a variable.
  const inName = isPattern ? /\$\{?[A-Z][A-Z\d_]+\b/ : /\$[A-Za-z_]|%[A-Z_]{3,}%/;
  if (node.type !== 'QUOTE_SINGLE' && inName.test(value)) {
    return `${namesVariable} If it is part of the name, put single quotes around the value.`;
  }
  if (!paths.includes(key)) return undefined;
  if (isPattern) {
    if (node.type !== 'PLAIN') return undefined;
    // On a line of its own, a space or a comma is part of a name, unless there is a path on either side.
    const parent = ancestors.at(-1);
    const several = isSeq(parent) && !parent.flow ? /\/.*\s.*\// : /\s|^[^{]*,/;
    return several.test(value) ? severalInOne : undefined;
  }
  if (/^~[^/]/.test(value)) return "starts with ~, which stands for this account's home only as ~/.";
  return key === 'mounts' && /[,;:\s]\s*(\/|~\/|\.\.?\/)|\n./.test(value) ? severalInOne : undefined;
}

const namesVariable =
  'names a variable, and none is expanded in this file. Write the value out; a path may start with ~/.';
const severalInOne =
  'is read as one item. Write several as ["one", "another"], and put quotes around a path that has a space.';
