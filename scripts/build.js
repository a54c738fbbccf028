import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };

const root = path.join(import.meta.dirname, '..');
const [src, dist] = [path.join(root, 'src'), path.join(root, 'dist')];
const common = { absWorkingDir: root, outbase: src, outdir: dist, format: 'esm', platform: 'node' };
const bundled = {
  ...common,
  bundle: true,
  target: 'node20.19',
  // Libraries tell their errors by a class's name, which bundling would change.
  keepNames: true,
  external: Object.keys(manifest.dependencies),
};

/** Other processes run these, from a copy of their text. */
const standalone = [
  'src/runner/agent/profiles/opencode-plugin.ts',
  'src/runner/sandbox/bridge.ts',
  'src/temporal/keeper.ts',
];

await mkdir(dist, { recursive: true });
await unlessBuilt(
  'program',
  [...filesIn(src), 'scripts/warm-commands.js', 'scripts/lazy-segmenter.js'],
  bundleProgram,
);
await unlessBuilt('workflows', await workflowSources(), bundleWorkflows);

/** `npm ci` builds, since an install from git needs that, and so does each script that runs the program. */
async function unlessBuilt(name, sources, make) {
  const hash = createHash('sha256');
  for (const file of ['package.json', 'package-lock.json', 'tsconfig.json', 'scripts/build.js', ...sources])
    hash.update(`${file}\0`).update(readFileSync(path.join(root, file)));
  const [inputs, stamp] = [hash.digest('hex'), path.join(dist, `.${name}-built-from`)];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === inputs) return;
  await rm(stamp, { force: true });
  await make();
  await writeFile(stamp, inputs);
}

function filesIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(root, path.join(entry.parentPath, entry.name)))
    .sort();
}

/**
 * Node spends more time on finding and reading a thousand small modules than on running them.
 * What package.json lists under `dependencies` stays outside the bundle, and every other library goes into it.
 */
async function bundleProgram() {
  for (const entry of readdirSync(dist, { withFileTypes: true }))
    if (entry.isDirectory()) await rm(path.join(dist, entry.name), { recursive: true });
  await build({ ...common, entryPoints: standalone });
  const { metafile } = await build({
    ...bundled,
    entryPoints: { 'chunks/program': 'src/cli/program.ts' },
    // Each `import()` begins a chunk, so a command loads only its own code.
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    // CommonJS libraries require Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
    plugins: [{ name: 'own-place', setup: keepOwnPlace }],
    metafile: true,
  });
  await writeFile(path.join(dist, 'THIRD-PARTY-LICENSES.txt'), licencesOf(Object.keys(metafile.inputs)));
  await bundleLauncher();
  await bundleShortCommands();
}

/** As CommonJS, since a short command then never starts Node's loader of modules. */
async function bundleLauncher() {
  const toChunk = () => ({ path: '../chunks/program.js', external: true });
  await build({
    ...bundled,
    entryPoints: ['src/cli/main.ts', 'src/cli/short-commands.ts'],
    format: 'cjs',
    define: { 'import.meta.dirname': '__dirname' },
    plugins: [
      { name: 'program', setup: (bundler) => bundler.onResolve({ filter: /\/program\.ts$/ }, toChunk) },
    ],
  });
  await writeFile(path.join(dist, 'cli/package.json'), '{ "type": "commonjs" }\n');
}

/** One function, which src/cli/short-commands.ts compiles and calls. */
async function bundleShortCommands() {
  const { longCommands } = createRequire(import.meta.url)(path.join(dist, 'cli/short-commands.js'));
  await build({
    ...bundled,
    entryPoints: { 'cli/short-commands.bundle': 'src/cli/program.ts' },
    format: 'cjs',
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    keepNames: false,
    lineLimit: 200,
    legalComments: 'none',
    inject: ['scripts/lazy-segmenter.js'],
    external: [
      ...bundled.external,
      ...Object.values(longCommands).map((file) => path.join(src, 'cli', file)),
    ],
    define: { 'import.meta.url': 'bundleUrl', 'import.meta.dirname': 'bundleFolder' },
    banner: {
      js: `(function (require, bundleFile) { 'use strict'; const module = {};
const bundleUrl = require('node:url').pathToFileURL(bundleFile), bundleFolder = require('node:path').dirname(bundleFile);`,
    },
    footer: { js: 'return module.exports; })' },
    plugins: [{ name: 'own-place', setup: keepOwnPlace }],
  });
  execFileSync(process.execPath, [path.join(root, 'scripts/warm-commands.js')], { env: {}, stdio: 'pipe' });
}

/** A module finds files from its own place, so `import.meta` tells it the place that it would have in dist/ by itself. */
function keepOwnPlace(bundler) {
  bundler.onLoad({ filter: /\.tsx?$/ }, async ({ path: file }) => {
    // Both dist/cli and dist/chunks are one level down.
    const place = path.join('..', path.relative(src, file)).replace(/\.tsx?$/, '.js');
    const places = {
      url: `new URL('${place}', import.meta.url).href`,
      dirname: `(import.meta.dirname + '/${path.dirname(place)}')`,
      filename: `(import.meta.dirname + '/${place}')`,
    };
    const text = await readFile(file, 'utf8');
    const contents = text
      .replace(/import\.meta\.(url|dirname|filename)\b/g, (_, key) => places[key])
      // Only in this form does esbuild leave out what is unused, such as the messages in 50 languages.
      .replace("import { z } from 'zod'", "import * as z from 'zod'");
    return { contents, loader: 'default' };
  });
}

function licencesOf(inputs) {
  const folders = new Set(
    inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const notices = [...folders].sort().map((folder) => {
    const read = (file) => readFileSync(path.join(root, folder, file), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(path.join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`===== ${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
  });
  return `Steward's build contains these libraries.\n\n${notices.join('\n\n')}`;
}

async function workflowSources() {
  const options = { bundle: true, packages: 'external', write: false, metafile: true };
  const { metafile } = await build({ ...common, ...options, entryPoints: ['src/workflows/index.ts'] });
  return Object.keys(metafile.inputs).sort();
}

/** Bundling here spares every start of the service seconds and 100 MB. */
async function bundleWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: path.join(src, 'workflows/index.ts'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(path.join(dist, 'workflow-bundle.js'), code);
}
