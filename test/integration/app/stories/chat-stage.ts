import { hintReceiverFor } from '../../../../src/app/triage/poll-source.ts';
import { addHint } from '../../../../src/ledger/hints.ts';
import { type Feishu, startFeishu } from '../../../support/feishu/index.ts';
import { sourceOn } from '../../platforms/feishu/stage.ts';
import type { InProcessStage } from './stage.ts';

/** Gives each story a Feishu stand-in, and fails it if Steward said anything there that it did not expect. Call it before `inProcess`. */
export function withFeishu() {
  let listener;
  const chat = {
    feishu: undefined as Feishu,
    /** Makes it a source of a stage that has started, or started again. */
    async listen(stage: InProcessStage, options = {}) {
      await listener?.close();
      const { app } = stage.stepper.rig;
      const source = sourceOn(chat.feishu, options);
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
      await chat.feishu.expectConnection();
      await stage.settle();
    },
  };
  beforeEach(async () => (chat.feishu = await startFeishu()));
  afterEach(async () => {
    await listener?.close();
    listener = undefined;
    await chat.feishu.close();
    chat.feishu.assertNothingElse();
  });
  return chat;
}
