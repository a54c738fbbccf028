import type { Command } from 'commander';
import { command, lazyActions, withFilter, withJson } from './options.ts';

const actions = lazyActions(() => import('../actions/memories.ts'));
const addExample = 'memories add --repository acme/docs "Write in British English."';

export function addMemoryCommands(program: Command): void {
  const memories = command(
    program,
    'memories',
    'list, add or forget the notes that all work in a repository follows',
    'memories list',
    addExample,
    'memories forget M-3',
  );
  withFilter(
    command(memories, 'list', 'the notes, with who gave each, where and when', 'memories list'),
  ).action(actions('list'));
  withJson(command(memories, 'add', 'give a repository a note', addExample))
    .argument('<text...>', 'the note')
    .option('--repository <name>', 'needed where there are several')
    .action(actions('add'));
  for (const [name, about] of [
    ['approve', "make a worker's proposed note count"],
    ['forget', 'remove a note, or decline a proposed one'],
  ] as const) {
    withJson(command(memories, name, about, `memories ${name} M-3`))
      .argument('<id>', 'M-3')
      .option('--repository <name>', "only if it is that one's")
      .action(actions(name));
  }
}
