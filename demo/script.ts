// What the owner writes in the demo, and what the scripted model answers.
import type { Script } from '../test/support/model/index.ts';

export const request =
  "@steward-bot change 'instal' to 'install' in the install guide, open a PR, don't merge";

export const remark = { path: 'docs/install.md', line: 3, text: 'The command should be `make install`.' };

/** Fails while the typo is there. */
export const check = '! grep -rnw instal docs';

export const ciFailure = 'docs/install.md: the title must be "Installing".';

const ciFix = [
  { shell: "sed -i '1s/.*/# Installing/' docs/install.md && git commit -qam 'Correct the title'" },
  { tool: 'report', input: { state: 'ready', summary: 'Corrected the title, as CI asks.', resolves: true } },
  { say: 'CI should pass now.' },
];

/** OpenCode's own to-do tool, with so many steps done. */
function plan(done: number) {
  const todos = ['Find the typo', 'Correct it and commit', 'Look for it in the other guides'].map(
    (content, index) => ({
      content,
      status: index < done ? 'completed' : index === done ? 'in_progress' : 'pending',
      priority: 'medium',
    }),
  );
  return { call: /^todowrite$/, input: { todos } };
}

export const scriptFor = ({ withCi }: { withCi: boolean }): Script => ({
  router: [
    {
      tool: 'decide',
      input: {
        decision: 'accept',
        reason: 'A clear request for a small change.',
        title: 'Fix the install guide',
        scope: "Change 'instal' to 'install' in docs/install.md, and open a pull request.",
        acknowledgement: 'I will fix the typo and open a pull request, and leave the merge to you.',
        merge: false,
      },
    },
  ],
  worker: [
    plan(1),
    { tool: 'report', input: { state: 'progress', summary: 'The typo is in line 3 of the install guide.' } },
    // A real model would think for a while, and the status comment shows that time.
    { shell: "sleep 3 && sed -i 's/instal /install /' docs/install.md && git commit -qam 'Fix a typo'" },
    plan(3),
    {
      tool: 'report',
      input: {
        state: 'ready',
        title: 'Fix a typo in the install guide',
        summary: "Changed 'instal' to 'install'.",
        resolves: true,
      },
    },
    { say: 'The typo is fixed.' },

    ...(withCi ? ciFix : []),

    { shell: "sed -i 's/`make`/`make install`/' docs/install.md && git commit -qam 'Correct the command'" },
    { tool: 'report', input: { state: 'ready', summary: 'Corrected the command.', resolves: true } },
    { say: 'The review is dealt with.' },
  ],
});

const apology = 'I am a scripted model, and know only the story of the demo. Run it with --model to go on.';

/** For whatever a visitor asks after the story. */
export const encore: Script = {
  router: () => [
    { tool: 'decide', input: { decision: 'answer', reason: 'Off the script.', reply: apology } },
  ],
  worker: () => [{ tool: 'report', input: { state: 'ready', summary: apology } }],
};
