// With `node --import`, lets Node run the project's TypeScript.
import { createRequire, register } from 'node:module';
import { pathToFileURL } from 'node:url';

process.setSourceMapsEnabled(true);
register('./hooks.js', import.meta.url);

// Mocha tries `require` first, and reports that error in place of the import's. It awaits what it is given.
createRequire(import.meta.url).extensions['.ts'] = (module, file) => {
  module.exports = import(pathToFileURL(file).href);
};
