import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { Webhook } from 'standardwebhooks';
import { eventually } from '../support/eventually.ts';
import { type Feishu, startFeishu } from '../support/feishu/index.ts';
import { report } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('a ticket that needs a person', () => {
  const secret = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;
  const payloads = new Map();
  const receiver = createServer(async (request, response) => {
    payloads.set(
      request.headers['webhook-id'],
      new Webhook(secret).verify(await text(request), request.headers),
    );
    response.end();
  });
  let feishu: Feishu;
  const stage = staged({
    async prepare({ steward }) {
      feishu = await startFeishu();
      await once(receiver.listen(0, '127.0.0.1'), 'listening');
      Object.assign(steward.env, {
        FEISHU_APP_SECRET: feishu.appSecret,
        STEWARD_NOTIFICATION_SECRET: secret,
      });
      await steward.configure({
        feishu: {
          appId: feishu.appId,
          domain: feishu.url,
          writeInterval: '0s',
          settleTime: '200ms',
          requestTimeout: '1s',
        },
        notifications: {
          to: [`feishu:${feishu.team.id}`, `http://127.0.0.1:${receiver.address().port}/`],
          delay: '200ms',
        },
      });
    },
  });
  after(async () => {
    receiver.close().closeAllConnections();
    await feishu.close();
  });

  it('is told of in a chat and by webhook, until a retry, which the audit trail has', async () => {
    const { steward, agent } = stage;
    const told = () => feishu.notices().map(({ text }) => text.replace(/\n\nref \w+$/, ''));
    const ofTicket = () => [...payloads.values()].filter(({ data }) => data.ticket).map(({ type }) => type);
    const { issue, id, turn } = await stage.working();

    await report(turn, 'blocked', { summary: 'No compiler, <at user_id="all"></at>.' });
    await issue.expectReply('No compiler');
    await eventually(() => told().length > 1 && ofTicket().length > 0, { what: 'the notifications' });
    await steward.run('retry', id, '=1+1, "installed"');
    await agent.nextTurn();

    await eventually(() => told().length > 2 && ofTicket().length > 1, { what: 'that it is over' });
    const [hello, blocked, ...rest] = told();
    assert.match(hello, /^From now on/);
    assert.match(blocked, /^T-1 is blocked: .*\n`No compiler, ＜at .*\nhttp\S+$/);
    assert.deepEqual(rest, ['No longer blocked by that: T-1.']);
    assert.deepEqual(ofTicket(), ['concern.raised', 'concern.ended']);

    const rows = parse(await steward.run('audit', '--ticket', id, '--csv'), { bom: true, columns: true });
    assert.deepEqual(
      rows.map(({ way, action }) => `${way} ${action}`),
      ['cli retry', 'thread ask'],
    );
    assert.equal(rows[0].detail, `'=1+1, "installed"`);
  });
});
