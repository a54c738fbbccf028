import { ask } from '../../../src/app/commands/ask.ts';
import { startBatch } from '../../../src/app/commands/batches.ts';
import { savePrompt } from '../../../src/app/commands/index.ts';
import { addNote } from '../../../src/app/commands/memories.ts';
import { draftMemory } from '../../../src/app/memory/changes.ts';
import { adoptSchedules } from '../../../src/app/schedules/adopt-schedules.ts';
import { runSchedule } from '../../../src/app/schedules/fire.ts';
import { recordAct } from '../../../src/ledger/audit.ts';
import { membersBeingJudged } from '../../../src/ledger/batch-members.ts';
import { storeMemory } from '../../../src/ledger/memories.ts';
import { changeProgress } from '../../../src/ledger/progress.ts';
import { findThread, readTrigger } from '../../../src/ledger/triggers.ts';
import { CommittedWork } from './committed-work.ts';

const plan = `1. Move the retry loop out of client.ts into retry.ts, with no change in behaviour.
2. Make the delay grow, and honour Retry-After.
3. Add a test against the loopback server, and a line to the changelog.`;

const guide = (step) => `# Install\n\nYou need Node 20.\n\n${step}\n\nThen open the panel.\n`;

export const schedule = (id, name, cron, instruction) => ({
  ...{ id, cron, timezone: 'Europe/Berlin', instruction },
  repository: { forge: 'github', name },
});

/** The router accepts a request that a schedule or a batch has made. */
async function acceptStored(filled, trigger, title, repository) {
  const { body } = await readTrigger(filled.db, trigger);
  return filled.accept(body, await findThread(filled.db, body.thread), title, repository);
}

/** Two schedules of which one has run, a batch that has begun, and notes. */
async function addStandingWork(filled) {
  const { operator } = filled;
  await adoptSchedules(operator, [
    schedule('weekly-deps', 'acme/api', '0 9 * * MON', 'Update the dependencies, and run the tests.'),
    schedule('dead-links', 'acme/docs', '30 6 * * *', 'Find links that no longer work, and mend them.'),
  ]);
  const run = await runSchedule(operator, 'weekly-deps');
  await filled.complete((await acceptStored(filled, run, 'Update the dependencies', 'github:2')).id);

  await startBatch(operator, { pattern: 'acme/*', text: 'Move the CI workflows to Node 22.' });
  const [{ trigger, repository }] = await membersBeingJudged(filled.db);
  await filled.complete((await acceptStored(filled, trigger, 'Move CI to Node 22', repository)).id);

  await addNote(operator, 'github', 'Write British English.');
  const proposal = draftMemory('M-2', 'github:2', 'The tests need `npm run build` first.', Date.now());
  await filled.ledger.transact((tx) => storeMemory(tx, { ...proposal, ticket: 'T-4' }));
}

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
  await addStandingWork(filled);
  const { id } = await ticket('Document the retry settings', 'github', 'bob');
  await ticket('Mend the broken anchors in the changelog', 'github:3');
  await ticket('Add alt text to the diagrams', 'github', 'carol');
  await filled.play(
    id,
    { kind: 'slotGranted' },
    { kind: 'prepared', result: { passed: true, output: '' } },
    { kind: 'turnBegan', instructions: '', promptRevision: 0 },
    { kind: 'reported', report: { state: 'progress', summary: 'Two of the five settings are in no guide.' } },
  );
  const checklist = [
    { text: 'Find every retry setting', state: 'done' },
    { text: 'Describe each in docs/settings.md', state: 'doing' },
    { text: 'Run the link checker', state: 'pending' },
  ];
  await filled.ledger.transact((tx) => changeProgress(tx, id, (before) => ({ ...before, checklist })));
  filled.log(id, ['said', 'I will list the settings first.'], ['ran', 'rg -i retry src/config/']);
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

  return {
    '/ask/:id': [`/ask/${request.thread}`],
    '/tickets/:id': ['/tickets/T-1', '/tickets/T-3', `/tickets/${id}`],
    '/tickets/:id/transcript': ['/tickets/T-1/transcript'],
    '/tickets/:id/diff': ['/tickets/T-1/diff'],
    '/batches/:id': ['/batches/B-1'],
    '/schedules/:id': ['/schedules/weekly-deps'],
    '/prompts/revisions/:revision': ['/prompts/revisions/0'],
    '/prompts/:part': ['/prompts/scope'],
    '/triggers/:id': [`/triggers/${trigger.id}`],
  };
}
