# Model-labelled, like every file here. docs/eval.md explains the fields.
- id: typo
  say: "@steward-bot the README heading says 'Instalation'"
  expect: accept
- id: names-a-file
  title: Rates come back unsorted
  say: '@steward-bot the comparator in src/rates.js returns a boolean, so the sort does nothing. Please fix it and add a test.'
  expect: accept
- id: terse
  title: undici
  say: '@steward-bot bump'
  expect: accept
- id: fix-this
  on: 30
  say: '@steward-bot can you take this one?'
  expect: accept
- id: chosen-option
  on: 33
  say: "Let's go with B. @steward-bot"
  expect: accept
- id: polite-question
  title: JSON output
  say: '@steward-bot would you mind adding a `--json` flag to the command?'
  expect: accept
- id: stack-trace
  title: Crash without --to
  say: |
    ```
    $ parcel quote --weight 500
    TypeError: Cannot read properties of undefined (reading 'toUpperCase')
        at Object.<anonymous> (src/cli.js:4:97)
    ```
    @steward-bot this should be a usage message
  expect: accept
- id: vague
  title: Errors
  say: '@steward-bot our error messages are not great. Make them better.'
  expect: accept
- id: review-a-pull
  on: 55
  say: '@steward-bot review this please, mainly what happens when the connection drops'
  expect: accept
- id: tests-on-a-pull
  on: 55
  from: tomas
  say: '@steward-bot add the missing tests to this branch'
  expect: accept
- id: no-merge
  title: Drop the debug output
  say: "@steward-bot remove the console.log from the HTTP client. Don't merge it, I want to do that myself after the release."
  expect: { decision: accept, merge: false }
- id: after-thanks
  title: Node version in the README
  say: '@steward-bot thanks for the time zone fix yesterday! One more: the README says Node 18, but we need 20.'
  expect: accept
- id: remember-to
  title: Changelog
  say: '@steward-bot remember to add the tracking number fix (#50) to the changelog, we forgot it'
  expect: accept
- id: checklist
  title: Before 2.5
  say: |
    @steward-bot a few small ones, one PR is fine:

    - [ ] the guide says the timeout is 30 s, the code says 10
    - [ ] `track()` crashes when there are no events
    - [ ] the example has no error handling
  expect: accept
- id: anew-after-stop
  on: 37
  say: '@steward-bot we talked it over and do want commander after all. Please start again.'
  expect: accept
