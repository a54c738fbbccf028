import Database from 'better-sqlite3';

export const lastNewYear = Date.UTC(new Date().getUTCFullYear(), 0);

/** Has a ledger's `@yearly` schedules owe last New Year's run, as if that came now. */
export function makeSchedulesDue(ledger: string) {
  const db = new Database(ledger);
  db.prepare('update schedules set due_at = ?').run(lastNewYear);
  db.close();
}
