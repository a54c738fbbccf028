// `npm test` gives its workers huge pages, since a fork copies the page table and they start git thousands of times.
// The small programs that they start would only lose by them.
if (process.env.MOCHA_WORKER_ID) delete process.env.GLIBC_TUNABLES;
