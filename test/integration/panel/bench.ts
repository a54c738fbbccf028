// Times the panel's routes over 10,000 tickets, a tenth of them open.
import { sql } from 'kysely';
import { serveLedger } from './served-ledger.ts';

const panel = await serveLedger();
const { filled } = panel;
const { db } = filled;
await filled.deliver((await filled.ticket(1)).id, 11);
await filled.deliver((await filled.ticket(2)).id, 12);
await filled.closePull('T-2', 12, 'merged');
filled.log('T-1', ...Array.from({ length: 10_000 }, () => ['said', 'A line of the transcript. '.repeat(8)]));

// The rest are copies of those two, each with its trigger and Eval.
const [open, ended] = await db.selectFrom('tickets').selectAll().orderBy('number').execute();
const { seq, ...trigger } = await db.selectFrom('triggers').selectAll().executeTakeFirstOrThrow();
const { id: _id, ...judged } = await db.selectFrom('evals').selectAll().executeTakeFirstOrThrow();
const copy = (table, row, changes, body = {}) =>
  db
    .insertInto(table)
    .values({ ...row, ...changes, body: JSON.stringify({ ...row.body, ...body }) })
    .execute();
await sql`begin`.execute(db);
for (let number = 3; number <= 10_000; number++) {
  const [id, triggerId] = [`T-${number}`, `github:copy:${number}`];
  await copy('triggers', trigger, { id: triggerId }, { id: triggerId });
  await copy('evals', judged, { trigger: triggerId });
  await copy('tickets', number % 10 === 0 ? open : ended, { id, number, trigger: triggerId }, { id });
}
await sql`commit`.execute(db);

const lists = ['/', '/tickets', '/tickets?find=nothing', '/decisions', '/triggers'];
for (const path of [...lists, '/tickets/T-1', '/tickets/T-1/transcript', '/health', '/metrics']) {
  const times = [];
  const before = process.cpuUsage();
  for (let round = 0; round < 21; round++) {
    const began = performance.now();
    const answer = await panel.get(path);
    if (!answer.ok) throw new Error(`${path} answered ${answer.status}`);
    await answer.text();
    times.push(performance.now() - began);
  }
  const { user, system } = process.cpuUsage(before);
  const [median, cpu] = [times.sort((a, b) => a - b)[10], (user + system) / 1000 / times.length];
  console.log(`${path.padEnd(26)}median ${median.toFixed(0)} ms, mean CPU ${cpu.toFixed(0)} ms`);
}
await panel.close();
