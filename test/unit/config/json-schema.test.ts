import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { jsonSchemas } from '../../../src/config/json-schema.ts';
import { starterSettings } from '../../../src/config/starter.ts';

const root = path.join(import.meta.dirname, '../../..');
const read = (file: string) => readFileSync(path.join(root, file), 'utf8');
const schemas = jsonSchemas();
const ajv = new Ajv({ allowUnionTypes: true });
const faultsIn = (schema: object, text: string) =>
  ajv.validate(schema, parse(text)) ? '' : ajv.errorsText();

describe('the JSON Schemas', () => {
  it('are up to date (if not: npm run schemas), and in the package', () => {
    for (const [name, schema] of Object.entries(schemas))
      assert.deepEqual(JSON.parse(read(`schemas/${name}`)), schema);
    assert.ok(JSON.parse(read('package.json')).files.includes('schemas'));
  });

  it("accept the manual's examples", () => {
    // An example may show one section alone.
    const loose = JSON.parse(
      JSON.stringify(schemas, (key, value) => (key === 'required' ? undefined : value)),
    );
    const pages = ['README.md', ...readdirSync(path.join(root, 'docs')).map((name) => `docs/${name}`)];
    const used = new Set();
    for (const page of pages.filter((name) => name.endsWith('.md'))) {
      for (const [, text] of read(page).matchAll(/^ *```yaml\n([^]*?)^ *```/gm)) {
        const name = text.startsWith('# .steward.yaml')
          ? 'repository'
          : /^ *runner:/m.test(text)
            ? 'runner'
            : 'settings';
        used.add(name);
        assert.equal(faultsIn(loose[`${name}.json`], text), '', `${page}:\n${text}`);
      }
    }
    assert.equal(used.size, 3);
  });

  it('accept what `init` writes, whose first line leads an editor to them', () => {
    const answers = {
      repositories: ['acme/docs'],
      allow: ['ann'],
      agent: 'opencode',
      model: 'a/b',
      sandbox: 'none',
    } as const;
    const text = starterSettings(answers);
    const [, file] = /^# yaml-language-server: \$schema=(.+)\n/.exec(text);
    assert.equal(faultsIn(JSON.parse(readFileSync(new URL(file), 'utf8')), text), '');
  });

  it('refuse an unknown key, a wrong kind of value and what is missing', () => {
    const allow = 'policy: { allow: ann }\n';
    for (const [name, text, fault] of [
      ['settings', `${allow}maxWorker: 1`, /additional properties/],
      ['settings', `${allow}maxWorkers: many`, /must be integer/],
      ['settings', `${allow}repositories: { a/b: { policy: { mode: on } } }`, /allowed values/],
      ['settings', 'policy: { mode: auto }', /required property 'allow'/],
      ['repository', allow, /additional properties/],
      ['repository', 'conventions: { draft: maybe }', /must be boolean/],
    ] as const)
      assert.match(faultsIn(schemas[`${name}.json`], text), fault);
  });
});
