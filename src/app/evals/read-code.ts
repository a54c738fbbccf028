import { type Snapshot, Unreadable } from '../../git/snapshot.ts';
import { codeLines } from '../../prompts/code-lines.ts';
import { codeTools } from '../../runner/code-tools.ts';
import type { ToolAnswer, ToolCall } from '../../runner/control-api.ts';

const narrower = (): string => 'Give a narrower `path`.';

/** Answers a call of one of the `codeTools`. Secrets go before lines are cut, since a cut one would not be known. */
export async function readCode(
  snapshot: Snapshot,
  call: ToolCall,
  redact: (text: string) => string,
): Promise<ToolAnswer> {
  try {
    const { lines, isCut, goOn } = await look(snapshot, call);
    return { refused: false, text: codeLines({ lines: lines.map(redact), isCut }, goOn) };
  } catch (error) {
    if (error instanceof Unreadable) return { refused: true, text: error.message };
    throw error;
  }
}

async function look(
  snapshot: Snapshot,
  { tool, input }: ToolCall,
): Promise<{ lines: readonly string[]; isCut: boolean; goOn: (shown: number) => string }> {
  switch (tool) {
    case 'list': {
      const entries = await snapshot.list(codeTools.list.input.parse(input).path ?? '');
      const lines = entries.map(({ name, kind }) => (kind === 'directory' ? `${name}/` : name));
      return { lines, isCut: false, goOn: () => 'Use `grep` to find a file.' };
    }
    case 'view': {
      const { path, from = 1, to = Infinity } = codeTools.view.input.parse(input);
      const { lines, isCut } = await snapshot.read(path);
      return {
        lines: lines.slice(from - 1, to).map((line, index) => `${from + index}: ${line}`),
        isCut: isCut && to >= lines.length,
        goOn: (shown) => `Call \`view\` with \`from\` ${from + shown}.`,
      };
    }
    case 'grep': {
      const { text, path = '' } = codeTools.grep.input.parse(input);
      return { ...(await snapshot.search(text, path)), goOn: narrower };
    }
    case 'history':
      return { ...(await snapshot.history(codeTools.history.input.parse(input).path ?? '')), goOn: narrower };
    default:
      throw new Error(`${tool} is no tool for reading code.`);
  }
}
