import assert from 'node:assert/strict';
import { accept, report } from '../../../support/parts.ts';
import { asImage, png } from '../../../support/pictures.ts';
import { inProcess } from './stage.ts';

describe('a screenshot', () => {
  const open = inProcess();

  it("of a private thread reaches the router and the worker, and a follow-up's comes alone", async () => {
    const stage = await open();
    const { github } = stage;
    github.record.settings.private = true;
    await stage.control.forge.defaultBranch();
    const owner = github.as('owner');
    let routed;
    stage.onEval(async (turn) => {
      routed ??= await turn.request.pictures(true);
      await accept(turn);
    });
    const issue = await owner.openIssue(`<img alt="The menu" src="${github.storage.upload(png(16))}" />`);
    await owner.comment(issue, '@steward-bot fix this');
    await stage.acknowledged(issue);

    let turn = await stage.nextTurn();
    assert.deepEqual([routed.images, turn.pictures], [[asImage(png(16))], routed]);
    assert.match(routed.text, /alt text `The menu`\. It is attached, as image 1\./);
    await report(turn, 'waiting', { question: 'Which item?' });
    await stage.expectReply(issue, /Which item/);
    await owner.comment(issue, `@steward-bot this one ![](${github.storage.upload(png(24))})`);

    turn = await stage.nextTurn();
    assert.deepEqual(turn.pictures.images, [asImage(png(24))]);
    const downloads = github.requests.filter(({ path }) => /^\/(user-attachments|bucket)\//.test(path));
    assert.ok(downloads.length > 0 && downloads.every(({ headers }) => !headers.authorization));
  });

  it('that cannot be shown is told of, with its alt text and the reason', async () => {
    const stage = await open();
    const { github } = stage;
    const upload = (bytes, repository?) => github.storage.upload(bytes, repository);
    github.addRepository('acme/secret');
    const pictures = {
      huge: [upload(Buffer.concat([png(), Buffer.alloc(4e6)])), 'it is larger than 3.75 MB'],
      wide: [upload(png(9000, 1)), 'it is larger than 8000 pixels'],
      drawing: [upload(Buffer.from('<svg/>')), 'it is no PNG'],
      theirs: [upload(png(), 'acme/secret'), 'it could not be fetched'],
      outside: [`${github.url}/elsewhere.png`, 'only pictures that were uploaded to this thread'],
    };
    const many = Array.from({ length: 7 }, (_, index) => `![many${index}](${upload(png())})`);
    const links = Object.entries(pictures).map(([alt, [address]]) => `![${alt}](${address})`);
    const { turn } = await stage.working([...links, ...many].join('\n'));

    const { text, images } = turn.pictures;
    for (const [alt, [, reason]] of Object.entries(pictures))
      assert.ok(text.includes(`\`${alt}\`. You cannot see it: ${reason}`), text);
    assert.match(text, /`many6`\. You cannot see it: a prompt holds at most 6 images/);
    assert.equal(images.length, 6);
    assert.ok(!github.requests.some(({ path }) => path === '/elsewhere.png'));

    const asked = github.requests.length;
    const blind = await stage.evals[0].request.pictures(false);
    assert.deepEqual([blind.images, github.requests.length], [[], asked]);
    assert.match(blind.text, /`many0`\. You cannot see it: your agent takes no images/);
  });
});
