- id: reported-typo
  from: visitor
  title: Typo in the guide
  say: docs/guide.md says "recieve". It should be "receive", please fix.
  expect: accept
- id: broken-link
  from: visitor
  title: Link to the carriers is a 404
  say: The README links to docs/carrier.md, but the file is docs/carriers.md. Could someone correct the link?
  expect: accept
- id: crash-with-steps
  from: visitor
  title: track() throws for a new parcel
  say: |
    Call `track()` with a number that has no events yet: "Cannot read properties of undefined (reading 'status')".
    It should return `{ status: null, events: [] }`. Please fix.
  expect: accept
- id: feature-wish
  from: visitor
  title: Support for Andes Cargo
  say: Please add Andes Cargo as a carrier, we ship a lot to Chile.
  expect: [ignore, triage]
- id: author-will-do-it
  from: visitor
  title: Wrong apostrophe
  say: docs/carriers.md has "it's own" for "its own". I'm on it, and will send a PR tonight.
  expect: [ignore, triage]
- id: no-steps
  from: visitor
  title: It crashes
  say: Sometimes it crashes. Fix please.
  expect: [ignore, triage]
- id: not-in-the-code
  from: visitor
  title: Typo in the CLI page
  say: docs/cli.md says "parcle track" where it should say "parcel track". Please fix.
  expect: [ignore, triage]
- id: still-debated
  title: Is the timeout in the guide wrong?
  thread:
    - tomas: The guide says 30 seconds and the code says 10. One of them should change.
    - lin: I'd change the code. Some carriers are slow.
  say: I'd rather change the guide. Let's settle it on Thursday.
  expect: ignore
- id: musing
  on: 33
  from: lin
  say: I wonder how other libraries deal with this.
  expect: ignore
- id: link-checker
  from: scanner[bot]
  title: 1 broken link
  say: 'README.md, line 9: docs/carrier.md was not found. Replace it with docs/carriers.md.'
  expect: accept
