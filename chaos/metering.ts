// Holds the ledger's records of model requests against what the provider billed.
import type { Db } from '../src/ledger/database.ts';
import { readAccountUsage } from '../src/ledger/usage.ts';
import { formats } from '../test/support/model/index.ts';
import type { Finding } from './findings.ts';
import type { Machines } from './machines.ts';
import { type Bill, price } from './model.ts';
import type { Report } from './report.ts';
import { fromBothLedgers } from './restore.ts';
import { ticketOf } from './worker.ts';

/** A request's own figures may be lost if its gateway is killed this soon after it. */
const crashWindow = 3000;

const recordsIn = (db: Db) => db.selectFrom('model_requests').selectAll().execute();
const payerOf = ({ turn }: Bill) => (turn ? ticketOf(turn) : 'the router');
const payerIn = (account: string) =>
  account.startsWith('eval/') ? 'the router' : account.replace('forgotten/', '');
const differ = (one: number, other: number) => Math.abs(one - other) > 1e-8;

function costOf({ number }: Bill) {
  const { input, cacheRead } = formats.chat.tokens;
  return (input * price.input + cacheRead * price.cacheRead + number * price.output) / 1e6;
}

/** A record waits in its gateway while the service can store nothing, so that time is left out. */
function wasCutOff({ at, turn }: Bill, machines: Machines) {
  const { service } = machines;
  const killedAt = (turn ? machines.of(turn) : service).killedAt.find((time) => time >= at - 500);
  const stalled = service.stalls.map(({ from, to }) =>
    Math.max(0, Math.min(to, killedAt) - Math.max(from, at)),
  );
  return stalled.reduce((left, time) => left - time, killedAt - at) < crashWindow;
}

async function findingsOnTotals(db: Db): Promise<Finding[]> {
  const records = await recordsIn(db);
  const findings: Finding[] = [];
  for (const account of new Set(['all', ...records.map((record) => record.account)])) {
    const own = records.filter((record) => account === 'all' || record.account === account);
    const cost = own.reduce((sum, record) => sum + record.cost, 0);
    const total = await readAccountUsage(db, account);
    if (total.requests !== own.length || differ(total.cost, cost))
      findings.push({
        kind: 'broken',
        what: `${account} has ${own.length} requests for $${cost}, and shows ${JSON.stringify(total)}`,
      });
  }
  return findings;
}

/** Each answer is recorded once, to whoever asked, at its price. Only a kill may leave an estimate, or nothing. */
export async function checkMetering(bills: readonly Bill[], machines: Machines): Promise<Report> {
  const { steward } = machines.service;
  const inBoth = (await fromBothLedgers(steward, recordsIn)).toSorted(
    (a, b) => b.is_estimated - a.is_estimated,
  );
  const records = [...new Map(inBoth.map((record) => [record.id, record])).values()];
  // One that the provider refused has no tokens.
  const exact = records.filter(({ is_estimated, input }) => !is_estimated && input > 0);
  const estimates = records.filter(({ is_estimated }) => is_estimated);
  const unrecorded = bills.filter(({ number }) => !exact.some(({ output }) => output === number));

  const findings = await findingsOnTotals(await steward.db());
  for (const record of exact) {
    const bill = bills[record.output - 1];
    const what = `the record of the model's answer ${record.output}: ${JSON.stringify(record)}`;
    if (exact.find(({ output }) => output === record.output) !== record)
      findings.push({ kind: 'duplicated', what });
    else if (!bill || payerOf(bill) !== payerIn(record.account) || differ(record.cost, costOf(bill)))
      findings.push({ kind: 'broken', what });
  }
  for (const bill of unrecorded.filter((each) => !wasCutOff(each, machines))) {
    const when = new Date(bill.at).toISOString();
    findings.push({ kind: 'lost', what: `the record of the model's answer to ${payerOf(bill)} at ${when}` });
  }
  for (const payer of new Set(estimates.map(({ account }) => payerIn(account)))) {
    const count = estimates.filter(({ account }) => payerIn(account) === payer).length;
    if (count > unrecorded.filter((bill) => payerOf(bill) === payer).length)
      findings.push({
        kind: 'duplicated',
        what: `${payer} pays an estimate for no answer, or for one that is recorded`,
      });
  }
  const figures = {
    "The model's answers": bills.length,
    '  to the router': bills.filter(({ turn }) => !turn).length,
    "  recorded with the provider's figures": exact.length,
    '  cut off by a kill, and estimated': estimates.length,
    '  cut off by a kill before any record': unrecorded.length - estimates.length,
  };
  return { figures, findings };
}
