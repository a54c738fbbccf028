import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { inProcess } from '../../integration/app/stories/stage.ts';
import { acceptance, decide } from '../../support/parts.ts';
import { steward } from './steward.ts';

describe("the commands on Steward's judgements", () => {
  const policy = { rules: [{ id: 'typos', instruction: 'Fix reported typos.' }] };
  const open = inProcess({ policy });

  it('review what it would have accepted, and try another policy', async () => {
    const stage = await open();
    const { github } = stage;
    const run = async (...args) => (await steward(stage.steward.file, args)).stdout;
    const rules = [{ id: 'typos', matched: true, reason: 'So it reads.' }];
    const assessment = {
      rules,
      evidence: 'Someone should fix that',
      targetSettled: true,
      designPending: false,
    };
    stage.onEval((turn) => decide(turn, { ...acceptance, assessment }));
    const text = 'The guide says instal. Someone should fix that.';
    const [issue, strangers] = [
      await github.as('owner').openIssue(text),
      await github.as('outsider').openIssue(text),
    ];
    await stage.steward.expectDisposition(issue, 'decided');
    const wider = path.join(stage.steward.dir, 'wider.yaml');
    writeFileSync(wider, JSON.stringify({ policy: { ...policy, allow: ['owner', 'outsider'] } }));

    const [decisions, explained, tried] = await Promise.all([
      run('decisions', '--would-accept', '--json'),
      run('explain', issue.url),
      run('policy', 'try', wider),
    ]);

    assert.deepEqual(
      JSON.parse(decisions).map(({ url, wouldAccept }) => [url, wouldAccept]),
      [[issue.url, true]],
    );
    assert.match(explained, /Would accept, but the mode is observe[^]*typos matched[^]*policy v1-/);
    assert.match(tried, new RegExp(`inferred +${strangers.url}`));
    assert.ok(!tried.includes(issue.url));
  });
});
