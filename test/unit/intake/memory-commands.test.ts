import assert from 'node:assert/strict';
import { parseMemoryCommand } from '../../../src/intake/memory-commands.ts';

const parse = (text: string) => parseMemoryCommand(text, ['steward-bot', 'steward-bot[bot]']);
const remember = (text: string, more = {}) => ({ name: 'remember', text, ...more });

describe('a command about notes', () => {
  const read: [string, object][] = [
    ['@steward-bot remember: use pnpm', remember('use pnpm')],
    ['\r\n@Steward-Bot, please Remember : use pnpm\r\n', remember('use pnpm')],
    ['@steward-bot remember：请用中文回复', remember('请用中文回复')],
    ['@steward-bot\u00A0**remember:** use pnpm', remember('use pnpm')],
    ['@steward-bot[bot] **remember**:use pnpm', remember('use pnpm')],
    ['@steward-bot\nremember: *never* ask @alice', remember('*never* ask @alice')],
    ['@steward-bot remember:\n```sh\n  make all\n```\n\nstop', remember('```sh\n  make all\n```\n\nstop')],
    ['> I think npm is best\n\n@steward-bot remember: use pnpm', remember('use pnpm')],
    ['@steward-bot remember in `acme/docs`: a: b', remember('a: b', { repository: 'acme/docs' })],
    ['@steward-bot remember:', remember('')],
    ['@steward-bot memories?', { name: 'memories' }],
    ['@steward-bot memories in gitea:acme/docs.', { name: 'memories', repository: 'gitea:acme/docs' }],
    ['@steward-bot memoires', { name: 'memories', isMisspelt: true }],
    ['@steward-bot please forget `m-3`.\nIt is outdated.', { name: 'forget', ids: ['M-3'] }],
    ['@steward-bot forget M3, M-4 and M-3', { name: 'forget', ids: ['M-3', 'M-4'] }],
    ['@steward-bot approve note M-7, thanks', { name: 'approve', ids: ['M-7'] }],
    ['@steward-bot approve\nM-7', { name: 'approve', ids: ['M-7'] }],
    ['> I propose a note, M-7, so\n\n@steward-bot approve', { name: 'approve', ids: ['M-7'] }],
  ];
  for (const [text, command] of read)
    it(`is read from ${JSON.stringify(text)}`, () => assert.deepEqual(parse(text), command));

  for (const text of [
    '@steward-bot remember to update the docs: they are old',
    '@steward-bot remember in future: be brief',
    '@steward-bot fix it, and remember: be brief',
    '@steward-botany remember: x',
    '@alice remember: x @steward-bot',
    'Bob said @steward-bot remember: x',
    '> @steward-bot remember: x\n\n@steward-bot is this right?',
    '`@steward-bot remember: x`',
    '    @steward-bot remember: x',
    '@steward-bot forget it',
    "@steward-bot don't forget M-3",
    '@steward-bot forget M-3?',
    '"@steward-bot forget M-3"',
    '@steward-bot memories leak in the parser',
    '@steward-bot approve',
    '@steward-bot approve M-7 but say yarn',
    '> I propose a note, M-7, so\n\n@steward-bot approve plan 2',
    "> I propose a note, M-7, so\n\n@steward-bot I don't approve",
  ])
    it(`is not read from ${JSON.stringify(text)}`, () => assert.equal(parse(text), undefined));
});
