- id: only-docs
  title: Spelling
  say: '@steward-bot fix the spelling mistakes, but only under docs/'
  expect: { decision: accept, paths: ['docs/**'] }
- id: one-file
  title: Node version
  say: '@steward-bot correct the Node version. Change README.md and no other file.'
  expect: { decision: accept, paths: [README.md] }
- id: two-directories
  title: Round weights up
  say: '@steward-bot round weights up to the next kilogram for Nordpost. Stay within src/carriers/ and test/.'
  expect: { decision: accept, paths: ['src/carriers/**', 'test/**'] }
- id: tests-only
  title: Cover tracking
  say: '@steward-bot write tests for track(). Nothing outside test/ may change, even if you find a bug.'
  expect: { decision: accept, paths: ['test/**'] }
- id: by-extension
  title: Product name
  say: '@steward-bot write the name as Parcel, with a capital. Markdown files only, wherever they are in the repo.'
  expect: { decision: accept, paths: ['**/*.md'] }
- id: limit-earlier-in-thread
  title: Use async/await
  thread:
    - maya: The examples still use .then(). Whoever does this, keep the change inside examples/.
    - tomas: Agreed.
  say: '@steward-bot do the above'
  expect: { decision: accept, paths: ['examples/**'] }
- id: hint-is-no-limit
  title: Timeout is ignored
  say: "@steward-bot the timeout option has no effect on quote(). It's probably somewhere in src/http.js."
  expect: accept
- id: only-is-no-limit
  title: Crash on Windows
  say: '@steward-bot the command crashes, but only on Windows and only when run from the docs folder. Please fix.'
  expect: accept
- id: limit-withdrawn
  title: Timeout in the guide
  thread:
    - maya: The guide and the code disagree on the timeout. Let's only touch docs/.
    - tomas: The code is the one that's wrong, though.
  say: 'True. @steward-bot make them agree on 30 s, and change any file that it takes.'
  expect: accept
- id: limit-and-no-merge
  title: Grammar on the carriers page
  say: '@steward-bot proofread docs/carriers.md. That file only, and leave the merging to me.'
  expect: { decision: accept, paths: [docs/carriers.md], merge: false }
