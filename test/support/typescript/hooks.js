import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const libraries = path.join(import.meta.dirname, '../../../node_modules');
const cache = path.join(libraries, '.cache/steward-typescript');
const compiler = readFileSync(path.join(libraries, 'esbuild/package.json'));
const options = {
  format: 'esm',
  jsx: 'automatic',
  jsxImportSource: 'hono/jsx',
  sourcemap: 'inline',
  sourcesContent: false,
};

export async function load(url, context, next) {
  if (!/^file:.*\.tsx?$/.test(url)) return next(url, context);
  return { format: 'module', source: await compiled(fileURLToPath(url)), shortCircuit: true };
}

async function compiled(file) {
  const text = readFileSync(file, 'utf8');
  const settings = { ...options, loader: path.extname(file).slice(1), sourcefile: file };
  const key = createHash('sha1').update(compiler).update(JSON.stringify(settings)).update(text).digest('hex');
  const kept = path.join(cache, key);
  if (existsSync(kept)) return readFileSync(kept, 'utf8');

  const { transform } = await import('esbuild');
  const { code } = await transform(text, settings);
  // Test workers compile side by side, and none may read half a file.
  const draft = path.join(cache, randomUUID());
  mkdirSync(cache, { recursive: true });
  writeFileSync(draft, code);
  renameSync(draft, kept);
  return code;
}
