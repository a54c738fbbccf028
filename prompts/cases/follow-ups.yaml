- id: never-mind
  on: 41
  held: true
  say: Never mind, the carrier lifted our limit. We don't need this any more.
  expect: { decision: stop, ticket: T-11 }
- id: fixed-by-hand
  on: 52
  held: true
  from: tomas
  say: '@steward-bot cancel this one, I found that Lin wrote the same page last week'
  expect: { decision: stop, ticket: T-12 }
- id: wrong-issue
  on: 43
  held: true
  from: lin
  say: Oops, I meant to file this in another project. Drop the whole thing.
  expect: { decision: stop, ticket: T-13 }
- id: stop-using
  on: 52
  held: true
  say: '@steward-bot stop using the passive voice on this page'
  expect: ignore
- id: change-of-direction
  on: 41
  held: true
  say: Wait, don't do exponential back-off. Use the Retry-After header.
  expect: ignore
- id: answers-the-question
  on: 43
  held: true
  from: lin
  say: destination
  expect: ignore
- id: maybe-cancel
  on: 44
  held: true
  say: Hm, I'm starting to wonder if we should call this off. @tomas what do you think?
  expect: ignore
- id: cancel-as-a-feature
  on: 41
  held: true
  say: Cancel the retries when the caller aborts.
  expect: ignore
- id: stop-from-elsewhere
  on: 33
  say: '@steward-bot given this discussion, T-11 is pointless. Please abandon it.'
  expect: { decision: stop, ticket: T-11 }
- id: detail-from-elsewhere
  on: 33
  say: '@steward-bot a detail for T-11: give up after five tries'
  expect: { decision: attach, ticket: T-11 }
- id: answer-from-elsewhere
  on: 55
  from: lin
  say: '@steward-bot to answer your question in T-13: call it `destination`'
  expect: { decision: attach, ticket: T-13 }
- id: the-right-one-of-two
  on: 33
  say: '@steward-bot T-11 is fine as it is. In T-12, the page should say that events come oldest first.'
  expect: { decision: attach, ticket: T-12 }
- id: more-in-the-same-pull
  on: 33
  say: '@steward-bot have T-11 retry on 503 and on dropped connections as well, in the same PR'
  expect: { decision: extend, ticket: T-11 }
- id: handed-back-more-docs
  on: 52
  returned: A page on rates is more than my scope, which is a page on tracking.
  say: While you are here, add a page on rates to this PR as well.
  expect: { decision: extend, ticket: T-12, paths: ['docs/**'] }
- id: handed-back-lifts-paths
  on: 52
  returned: That needs changes outside docs/, which my mandate forbids.
  say: Your example crashes with no events. Fix `track()` in this PR too. Forget the docs-only rule, change whatever you need.
  expect: { decision: extend, ticket: T-12 }
- id: handed-back-separate
  on: 52
  returned: This is unrelated to the tracking page.
  say: Unrelated, so in a separate PR please, but the Nordpost weight is rounded down and should be rounded up.
  expect: accept
- id: ended-ticket
  say: '@steward-bot please call off T-9'
  expect: [answer, ignore]
