import { hintReceiverFor } from '../../../../src/app/triage/poll-source.ts';
import { addHint } from '../../../../src/ledger/hints.ts';
import { startFeishu } from '../../../support/feishu/index.ts';
import { startSlack } from '../../../support/slack/index.ts';
import { sourceOn } from '../../platforms/feishu/stage.ts';
import { slackOn } from '../../platforms/slack/stage.ts';
import type { InProcessStage } from './stage.ts';

export const withFeishu = () => withChat('feishu', startFeishu, sourceOn);
export const withSlack = () => withChat('slack', startSlack, slackOn);

/** Gives each story a chat's stand-in under `name`, and fails it if Steward said anything there that it did not expect. Call it before `inProcess`. */
function withChat(name: string, start, sourceFor) {
  let listener;
  const chat = {
    /** Makes it a source of a stage that has started, or started again. */
    async listen(stage: InProcessStage, options = {}) {
      await listener?.close();
      const { app } = stage.stepper.rig;
      const source = sourceFor(chat[name], options);
      for (const { sources } of [
        app,
        ...app.repositories.served().map(({ key }) => app.repositories.of(key)),
      ])
        sources.set(source.name, source);
      const store = (row, hint) => addHint(app.ledger.db, row, hint);
      listener = await source.listen(hintReceiverFor(source.name, app, store));
    },
    async join(stage: InProcessStage) {
      await chat.listen(stage);
      await chat[name].expectConnection();
      await stage.settle();
    },
  };
  beforeEach(async () => (chat[name] = await start()));
  afterEach(async () => {
    await listener?.close();
    listener = undefined;
    await chat[name].close();
    chat[name].assertNothingElse();
  });
  return chat;
}
