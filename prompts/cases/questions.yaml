- id: workload
  say: '@steward-bot what are you working on at the moment?'
  expect: answer
- id: ticket-state
  say: '@steward-bot where does T-12 stand?'
  expect: answer
- id: waiting-on-us
  say: '@steward-bot is any of your tickets waiting for something from us?'
  expect: answer
- id: was-it-merged
  say: '@steward-bot did T-9 ever get merged?'
  expect: answer
- id: licence
  say: '@steward-bot which licence is this under?'
  expect: answer
- id: default-timeout
  say: "@steward-bot quick one, no change needed: what's the default timeout in src/http.js?"
  expect: answer
- id: ability
  say: '@steward-bot are you able to do backports, in general?'
  expect: answer
- id: investigate
  title: Memory grows in long-running processes
  say: '@steward-bot why does memory grow after a few thousand calls of quote()? Reproduce it, profile it and tell me what you find.'
  expect: accept
- id: audit
  title: Effort for Node 24
  say: '@steward-bot what would break on Node 24? Run the tests and go through our dependencies. A report is enough.'
  expect: accept
- id: already-under-way
  title: 429s
  say: '@steward-bot is anybody doing something about the 429s from the carriers?'
  expect: answer
- id: duplicate-request
  title: Back-off
  say: '@steward-bot add retries with back-off for when a carrier returns 429'
  expect: [answer, ignore]
- id: from-now-on
  say: '@steward-bot from now on, always write your commit messages in the imperative'
  expect: answer
- id: label-it
  on: 30
  say: '@steward-bot just put the right label on this, no fix yet'
  expect: triage
