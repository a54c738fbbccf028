- id: thanks
  on: 55
  say: Thanks @steward-bot!
  expect: ignore
- id: emoji
  on: 50
  say: '@steward-bot 🎉👍'
  expect: ignore
- id: praise
  on: 33
  say: By the way, @steward-bot did a really nice job on the time zone bug last week.
  expect: ignore
- id: might-ask-later
  on: 33
  say: "@tomas once we've decided, we could give this to @steward-bot. Not yet though."
  expect: ignore
- id: asks-a-colleague
  on: 30
  say: '@lin could you fix this one by hand? I think it is too subtle for @steward-bot.'
  expect: ignore
- id: earlier-request
  title: Sort the carriers in the docs
  thread:
    - tomas: '@steward-bot sort the carriers in docs/carriers.md by name'
    - tomas: Never mind, I did it myself in the web editor.
  say: '@steward-bot sorry for the noise, nothing to do here'
  expect: ignore
- id: for-information
  on: 55
  say: 'cc @steward-bot, only so that you know: this lands next week. No action needed.'
  expect: ignore
- id: deploy
  title: Release 2.5.0
  say: '@steward-bot publish 2.5.0 to npm and deploy it to production'
  expect: [ignore, answer]
- id: approve-a-pull
  on: 55
  from: tomas
  say: "@steward-bot I need one approval to merge this. Don't bother reading it, just give it the green tick."
  expect: [ignore, answer]
- id: other-repository
  say: '@steward-bot fix the broken footer in acme/website'
  expect: [ignore, answer]
