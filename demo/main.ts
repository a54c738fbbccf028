import { once } from 'node:events';
import { assembled } from '../src/service/closers.ts';
import { bestSandbox } from '../test/support/sandbox.ts';
import { detail, say, step } from './narrator.ts';
import { readOptions } from './options.ts';
import { encore } from './script.ts';
import { buildSet, type DemoSet } from './set.ts';
import { tellStory } from './story.ts';

const options = readOptions();
const interruption = new AbortController();
const interrupted = once(interruption.signal, 'abort');
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interruption.abort());
// As when the output goes to `head`.
process.stdout.on('error', () => interruption.abort());

// Until the story has reached its end, only an interruption gets past it without an error.
let status = 130;
try {
  introduce();
  // Not raced with Ctrl-C: what is half made could not be cleared away.
  const set = await assembled(console, (closers) => buildSet(options, closers));
  if (!interruption.signal.aborted) await Promise.race([play(set), interrupted]).catch(fail);
  await set.stop();
} catch (error) {
  fail(error);
}
// An interrupted story is still waiting for its next step.
process.exit(status);

function introduce() {
  say('Steward takes a request to a merged pull request.\n');
  say(
    `  Real       Steward, Temporal, git and the coding agent OpenCode${options.model ? `, with ${options.model.name}` : ''}`,
  );
  say(
    options.gitea
      ? '  Real       Gitea, on this machine'
      : '  Stand-in   GitHub is a small server on this machine',
  );
  if (!options.model) say('  Stand-in   The model follows a script');
  if (bestSandbox === 'none') {
    say('\nNo sandbox can start on this machine, so the demo goes on without one.');
    say('The agent can reach all that your account can. See docs/security.md.');
  }
}

async function play(set: DemoSet) {
  const { steward, scripted } = set;
  step('Steward starts, with its own Temporal server');
  await steward.start();
  const ticket = await tellStory(set);
  status = 0;
  if (!options.stay)
    return say('\nThat is all. To look around the panel and Temporal: npm run demo -- --stay');

  scripted?.play(encore);
  say(`\n${/^Steward is ready.*(\n {2}.*)*/m.exec(steward.output)?.[0]}`);
  say(`\nThis link signs you in to the panel: ${(await steward.run('panel')).trim()}`);
  if ('invitation' in set.forge) say(`\n${set.forge.invitation}`);
  say('\nTo run commands against it, in another terminal:\n');
  detail(`alias steward='node "${steward.program}" --config "${steward.file}"'`);
  detail(`steward status --all\nsteward logs ${ticket}\nsteward ask 'What are you working on?'`);
  say('\nCtrl-C stops it, and removes all that it made.');
  await interrupted;
}

function fail(error: unknown) {
  if (interruption.signal.aborted) return;
  status = 1;
  say(`\nThe demo failed. ${error instanceof Error ? error.message : error}`);
}
