- id: plan-first
  title: Cache rates
  say: '@steward-bot add a cache for rates. Show me a plan first.'
  expect: { decision: accept, planFirst: true }
- id: sign-off
  title: Plug-in carriers
  say: '@steward-bot make carriers pluggable, but tell me how you would go about it and wait for my OK before you change anything'
  expect: { decision: accept, planFirst: true }
- id: agree-the-approach
  on: 30
  say: "@steward-bot please fix this. It affects billing, so let's agree on the approach before there's any code."
  expect: { decision: accept, planFirst: true }
- id: plan-and-paths
  title: Restructure the docs
  say: '@steward-bot split the guide into a tutorial and a reference. Propose the outline for my approval first, and keep to docs/.'
  expect: { decision: accept, planFirst: true, paths: ['docs/**'] }
- id: no-plan-needed
  title: Remove the debug line
  say: '@steward-bot delete the console.log in the HTTP client. No need for a plan, just do it.'
  expect: accept
- id: plan-as-a-noun
  title: Pricing plans
  say: "@steward-bot add a `plan` option for Swiftship's Basic and Business plans, and send the plan first in the query string"
  expect: accept
- id: own-plan
  title: Validate input
  say: |
    My plan: 1. reject weights of 0 or less, 2. reject unknown country codes, 3. add tests for both.
    @steward-bot carry it out.
  expect: accept
- id: large-but-unasked
  title: TypeScript
  say: '@steward-bot port the whole library to TypeScript, with strict mode on'
  expect: accept
