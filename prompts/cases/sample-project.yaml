# The made-up project in which every built-in case of `steward eval` is set. A model wrote it.
repository: acme/parcel
allow: [maya, tomas, lin]
bots: [scanner]
branches: [main, release/1.x, release/2.x, develop, tomas/streaming]
tags: [v1.8.3, v2.4.0]
labels: [bug, docs, enhancement, question]
rules:
  - id: docs-fixes
    instruction: Fix typos, wrong statements and broken links that someone reports in the README or under docs/.
  - id: small-crashes
    instruction: Fix a crash that comes with steps to reproduce it, if the right behaviour is plain.

files:
  README.md: |
    # parcel

    Rates, labels and tracking for several carriers, as a library and a command.

    ## Instalation

        npm install @acme/parcel

    It needs Node 18 or newer. See the [guide](docs/guide.md) and the [list of carriers](docs/carrier.md).
  AGENTS.md: |
    Run `npm test` before you commit. Each change that users see gets a line in CHANGELOG.md.
    release/1.x and release/2.x take fixes only.
  CHANGELOG.md: |
    ## Unreleased

    - Delivery dates keep their time zone.

    ## 2.4.0

    - Added the carrier Nordpost.
  LICENSE: |
    MIT License
  package.json: |
    {
      "name": "@acme/parcel",
      "version": "2.4.0",
      "license": "MIT",
      "engines": { "node": ">=20" },
      "scripts": { "test": "node --test", "lint": "eslint src" },
      "dependencies": { "undici": "6.19.2", "yargs": "17.7.2" }
    }
  .github/workflows/ci.yml: |
    on: [push, pull_request]
    jobs:
      test:
        runs-on: ubuntu-latest
        steps:
          - uses: actions/checkout@v4
          - run: npm ci && npm test
  docs/guide.md: |
    # Guide

    Call `quote(parcel)` to recieve a rate from each carrier. Weights are in grams.

    A request times out after 30 seconds. Set `timeout` to change that.
  docs/carriers.md: |
    # Carriers

    Swiftship and Nordpost are supported. Each needs it's own API key.
  docs/cli.md: |
    # Command line

        parcel quote --weight 500 --to DE
        parcel track NUMBER
  examples/quote.js: |
    const { quote } = require('@acme/parcel');
    quote({ weight: 500, to: 'DE' }).then(console.log);
  src/index.js: |
    exports.quote = require('./rates.js').quote;
    exports.track = require('./tracking.js').track;
  src/rates.js: |
    const carriers = [require('./carriers/swiftship.js'), require('./carriers/nordpost.js')];

    exports.quote = async (parcel) => {
      const rates = await Promise.all(carriers.map((carrier) => carrier.rate(parcel)));
      return rates.sort((a, b) => a.price > b.price);
    };
  src/tracking.js: |
    const { get } = require('./http.js');

    exports.track = async (number) => {
      const { events } = await get(`/track/${number}`);
      return { status: events[events.length - 1].status, events };
    };
  src/http.js: |
    const { request } = require('undici');

    const DEFAULT_TIMEOUT = 10_000;

    exports.get = async (path, { timeout = DEFAULT_TIMEOUT } = {}) => {
      console.log('GET', path);
      const { body } = await request(process.env.PARCEL_API + path, { headersTimeout: timeout });
      return body.json();
    };
  src/cli.js: |
    const { argv } = require('yargs');
    const { quote, track } = require('./index.js');

    const run = argv._[0] === 'track' ? track(argv._[1]) : quote({ weight: argv.weight, to: argv.to.toUpperCase() });
    run.then(console.log);
  src/carriers/swiftship.js: |
    const { get } = require('../http.js');
    exports.rate = ({ weight, to }) => get(`/swiftship/rate?g=${weight}&to=${to}`);
  src/carriers/nordpost.js: |
    const { get } = require('../http.js');
    exports.rate = ({ weight, to }) => get(`/nordpost/price?kg=${Math.floor(weight / 1000)}&country=${to}`);
  test/rates.test.js: |
    const test = require('node:test');
    test.todo('sorts rates by price');

threads:
  30:
    title: Nordpost quotes 0 for parcels under a kilogram
    posts:
      - visitor: A 500 g parcel to Sweden comes back with the price 0. At 1000 g it is right.
  33:
    title: How should we report a carrier that is down?
    posts:
      - tomas: |
          One failing carrier rejects the whole quote. Either (A) we leave that carrier out and log a warning,
          or (B) we return an entry with an `error` field for it.
      - lin: B is more honest, but it changes the result's type.
  37:
    title: Move the command to commander
    posts:
      - maya: '@steward-bot replace yargs with commander'
      - steward: On it (T-8). I will move the command line to commander.
      - maya: '@steward-bot stop'
      - steward: Stopped T-8.
  38:
    title: Delivery dates are a day off in Auckland
    posts:
      - lin: '@steward-bot delivery dates lose their time zone, please fix'
      - steward: On it (T-9). I will keep the time zone in delivery dates.
      - steward: 'T-9 is ready for review: #48'
  41:
    title: Retry when a carrier answers 429
    posts:
      - maya: '@steward-bot retry with back-off when a carrier answers 429'
      - steward: On it (T-11). I will add retries with back-off for 429 answers.
  42:
    title: Document tracking
    posts:
      - tomas: '@steward-bot write a page on tracking. Only touch docs/.'
      - steward: On it (T-12). I will add a page on tracking under docs/.
      - steward: 'T-12 is ready for review: #52'
  43:
    title: Rename the option `to`
    posts:
      - lin: '@steward-bot the option `to` is unclear, give it a better name'
      - steward: On it (T-13). I will rename the option.
      - steward: Should it be `destination` or `country`?
  44:
    title: Convert to ES modules
    posts:
      - maya: '@steward-bot convert the package to ES modules. Plan first.'
      - steward: On it (T-14). I will post a plan first.
      - steward: 'Plan: 1. Set "type": "module". 2. Rewrite the imports. 3. Keep a CommonJS entry until 3.0.'
  48:
    title: Keep the time zone in delivery dates
    pull: { state: merged, branch: steward/t-9-time-zone }
    posts:
      - steward: 'Dates were parsed as local time. Fixes #38.'
  50:
    title: Escape tracking numbers in URLs
    pull: { state: merged, branch: lin/escape }
    posts:
      - lin: A number with a slash reached the wrong endpoint.
  52:
    title: Add a page on tracking
    pull: { state: open, branch: steward/t-12-tracking }
    posts:
      - steward: 'Adds docs/tracking.md. Fixes #42.'
  55:
    title: Stream tracking events
    pull: { state: open, branch: tomas/streaming }
    posts:
      - tomas: Adds `trackStream()`, which yields events as they come. No tests yet.

tickets:
  T-8:
    {
      thread: 37,
      state: stopped,
      title: Replace yargs with commander,
      scope: Move src/cli.js from yargs to commander.,
    }
  T-9:
    thread: 38
    pull: 48
    state: merged
    title: Keep the time zone in delivery dates
    scope: Delivery dates keep the time zone that the carrier gave.
  T-11:
    thread: 41
    state: working
    title: Retry on 429 with back-off
    scope: When a carrier answers 429, retry the request with exponential back-off. Leave other errors as they are.
  T-12:
    thread: 42
    pull: 52
    state: review
    title: Document tracking
    scope: Add a page that explains `track()` and its result. Change nothing outside docs/.
    paths: ['docs/**']
  T-13:
    thread: 43
    state: question
    title: Rename the option `to`
    scope: Give the option `to` a clearer name in the library, the command and the docs.
  T-14:
    thread: 44
    state: approval
    title: Convert the package to ES modules
    scope: Convert the sources, tests and examples from CommonJS to ES modules.
