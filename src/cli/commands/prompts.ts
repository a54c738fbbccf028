import type { Command } from 'commander';
import { command, lazyActions, wholeNumber, withJson, withPages } from './options.ts';

const partArgument = 'a part, as `steward prompts show` lists them';
const base = [
  '--base <revision>',
  'the revision that you edited, which must still be the newest',
  wholeNumber(0),
] as const;

const promptActions = lazyActions(() => import('../actions/prompts.ts'));

export function addPromptCommands(program: Command): void {
  const editing = ['prompts show worker > worker.md', 'prompts save worker worker.md --base 0'];
  const prompts = command(program, 'prompts', 'read and revise the prompts', ...editing);
  withJson(
    command(
      prompts,
      'show',
      'the parts, or the text of one',
      'prompts show',
      'prompts show worker --revision 2',
    ),
  )
    .argument('[part]', 'the part whose text to print')
    .option('--revision <revision>', 'an earlier revision', wholeNumber(0))
    .action(promptActions('show'));
  withJson(command(prompts, 'save', "replace a part with a file's text", ...editing))
    .argument('<part>', partArgument)
    .argument('<file>', 'Markdown, in UTF-8')
    .requiredOption(...base)
    .action(promptActions('save'));
  withJson(command(prompts, 'reset', 'put a part back to its default', 'prompts reset worker --base 3'))
    .argument('<part>', partArgument)
    .requiredOption(...base)
    .action(promptActions('reset'));
  withPages(command(prompts, 'history', 'the revisions', 'prompts history')).action(promptActions('history'));
  withJson(command(prompts, 'restore', 'make an earlier revision the newest again', 'prompts restore 2'))
    .argument('<revision>', 'the revision to copy; 0 is the defaults', wholeNumber(0))
    .option(...base)
    .action(promptActions('restore'));
}
