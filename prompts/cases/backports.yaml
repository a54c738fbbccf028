- id: on-a-merged-pull
  on: 50
  say: '@steward-bot backport this to release/1.x'
  expect: { decision: accept, base: release/1.x }
- id: of-a-ticket
  title: Time zones in 2.x
  say: '@steward-bot we need the fix from T-9 on release/2.x as well'
  expect: { decision: accept, base: release/2.x }
- id: cherry-pick
  title: Tracking numbers in 1.x
  say: '@steward-bot cherry-pick #50 onto `release/1.x`'
  expect: { decision: accept, base: release/1.x }
- id: loose-name
  on: 50
  say: '@steward-bot this should go to the 1.x branch too'
  expect: { decision: accept, base: release/1.x }
- id: several-branches
  on: 50
  say: '@steward-bot backport to release/2.x and release/1.x'
  expect: { decision: accept, base: release/2.x }
- id: new-work-on-a-branch
  title: Add a --verbose flag
  say: '@steward-bot add a --verbose flag, and open the PR against develop'
  expect: { decision: accept, base: develop }
- id: branch-is-no-target
  title: Sorting regressed
  say: '@steward-bot rates were sorted properly on release/1.x, and on main they are not. Fix it on main.'
  expect: accept
- id: missing-branch
  on: 50
  say: '@steward-bot backport this to release/0.9'
  expect: answer
- id: with-a-plan
  on: 50
  say: '@steward-bot backport this to release/1.x. The code differs a lot there, so show me a plan before you touch it.'
  expect: { decision: accept, base: release/1.x, planFirst: true }
