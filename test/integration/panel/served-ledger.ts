import { pino } from 'pino';
import { operatorBy } from '../../../src/domain/audit.ts';
import { startPanel } from '../../../src/http/panel/app.tsx';
import { freePort } from '../../support/ports.ts';
import { trialsThatAccept } from '../../support/trials.ts';
import { FilledLedger } from '../../unit/app/filled-ledger.ts';

/** The panel alone, over a ledger that the test fills. */
export async function serveLedger() {
  const filled = await FilledLedger.open();
  const settings = { ...filled.settings, panel: { host: '127.0.0.1', port: await freePort() } };
  const operator = { ...filled.operator, actor: operatorBy('panel') };
  const trials = trialsThatAccept(operator);
  const context = { settings, operator, service: { trials }, log: pino({ level: 'error' }) };
  let panel = await startPanel(context);
  const { origin, searchParams } = new URL(panel.link);
  const token = searchParams.get('token');
  return {
    filled,
    context,
    origin,
    token,
    /** A link that signs in, and opens this page. */
    link: (path = '/') => `${origin}${path}?token=${token}`,
    get: (path) => fetch(origin + path, { headers: { authorization: `Bearer ${token}` } }),
    async whileDown(check) {
      await panel.close();
      try {
        await check();
      } finally {
        panel = await startPanel(context);
      }
    },
    async close() {
      await panel.close();
      await trials.close();
      await filled.close();
    },
  };
}
