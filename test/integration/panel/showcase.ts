import { ask } from '../../../src/app/commands/ask.ts';
import { startBatch } from '../../../src/app/commands/batches.ts';
import { savePrompt } from '../../../src/app/commands/index.ts';
import { recordAct } from '../../../src/ledger/audit.ts';
import { CommittedWork } from './committed-work.ts';

const plan = `1. Move the retry loop out of client.ts into retry.ts, with no change in behaviour.
2. Make the delay grow, and honour Retry-After.
3. Add a test against the loopback server, and a line to the changelog.`;

const guide = (step) => `# Install\n\nYou need Node 20.\n\n${step}\n\nThen open the panel.\n`;

/** A team's ledger, with something on every page. Gives an address for each page whose path has a parameter. */
export async function fillShowcase(filled) {
  await filled.repository('github:2', 'acme/api');
  await filled.repository('github:3', 'acme/web');
  let issue = 0;
  const ticket = (title, repository = 'github', from = 'alice') =>
    filled.ticket(++issue, title, { repository, from, text: `@steward-bot ${title}, please.` });

  const work = new CommittedWork(filled);
  work.commit('person', { 'docs/install.md': guide('Run `npm install`, and then `npm start`.') });
  work.fetchMain();
  work.git('steward', 'switch', '--quiet', '--create', 'docker');
  const commit = work.commit('steward', {
    'docs/install.md': guide('Run `npm ci`, and then `npm start`. Or use [Docker](docker.md).'),
    'docs/docker.md': '# Quick start with Docker\n\n```sh\ndocker compose up --detach\n```\n',
    'package-lock.json': '{}\n',
  });
  const { trigger } = await ticket('Add a quick start for Docker');
  await work.handIn('T-1', commit);
  await filled.play(
    'T-1',
    { kind: 'checked', commit, command: 'npm test', result: { passed: true, output: '41 passing' } },
    {
      kind: 'published',
      landing: { kind: 'pushed', pull: { ...(await filled.pollPull(20, 'open')), head: commit } },
    },
  );
  filled.log(
    'T-1',
    ['said', 'I will see what the install guide says about containers.'],
    ['ran', 'grep -ri docker docs/'],
    ['output', 'docs/faq.md: There is a compose file for Docker.'],
    ['ran', 'git commit -am "Add a quick start for Docker"'],
  );

  await filled.work((await ticket('Rename the --out flag in every example', 'github:3', 'bob')).id, {
    state: 'waiting',
    question: 'Should the examples for version 1 keep the old flag? It still works there.',
  });
  await filled.work((await ticket('Back off when the server is busy', 'github:2')).id, {
    state: 'plan',
    summary: plan,
  });
  await filled.work((await ticket('Regenerate the API reference', 'github:2', 'carol')).id, {
    state: 'blocked',
    summary: 'The generator needs schema.json, which is not in the repository.',
  });
  await filled.deliver((await ticket('Fix the typo in the README')).id, 21);
  await filled.closePull('T-5', 21, 'merged');
  await ticket('Document the retry settings', 'github', 'bob');
  await ticket('Mend the broken anchors in the changelog', 'github:3');
  await ticket('Add alt text to the diagrams', 'github', 'carol');
  await filled.play('T-6', { kind: 'slotGranted' });
  await filled.judge((await filled.comment(30, { text: 'Thanks!' })).trigger, {
    kind: 'ignore',
    reason: 'It only thanks.',
  });

  const request = await ask(filled.operator, 'Update the copyright year in every footer.');
  await savePrompt(filled.operator, 'scope', 'Leave the files under vendor/ alone.', 0);
  await filled.ledger.transact((tx) =>
    recordAct(
      tx,
      { who: 'github:alice', way: 'thread' },
      { action: 'retry', ticket: 'T-4', url: trigger.url },
    ),
  );
  await startBatch(filled.operator, { pattern: 'acme/*', text: 'Move the CI workflows to Node 22.' });

  return {
    '/ask/:id': [`/ask/${request.thread}`],
    '/tickets/:id': ['/tickets/T-1', '/tickets/T-3'],
    '/tickets/:id/transcript': ['/tickets/T-1/transcript'],
    '/tickets/:id/diff': ['/tickets/T-1/diff'],
    '/batches/:id': ['/batches/B-1'],
    '/prompts/revisions/:revision': ['/prompts/revisions/0'],
    '/prompts/:part': ['/prompts/scope'],
    '/triggers/:id': [`/triggers/${trigger.id}`],
  };
}
