const assert = require('node:assert/strict');

// Without a message, Node 20 makes one by parsing the source. In compiled TypeScript that can block for minutes.
const { ok } = assert;
assert.ok = (value, message = `Expected a true value, but got ${value}`) => ok(value, message);
