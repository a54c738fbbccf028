import path from 'node:path';

/**
 * The folders of src/, lowest first. Each may import only folders that stand before it, so there is no cycle.
 * `code` and `types` narrow that to the folders that they list, and `packages` does the same for libraries.
 */
const rules = ['domain', 'policy', 'intake'];
const adapter = { code: [...rules, 'platforms'], types: ['ledger', 'git', 'prompts'] };
const directions = {
  domain: { packages: [] },
  policy: { packages: ['ignore'] },
  intake: {},
  platforms: {},
  ledger: adapter,
  git: adapter,
  prompts: adapter,
  gateway: { code: ['domain', 'platforms'] },
  runner: { ...adapter, code: [...adapter.code, 'gateway'] },
  config: {},
  app: {},
  activities: {},
  workflows: {
    code: ['domain'],
    types: ['app', 'activities'],
    packages: ['@temporalio/workflow', '@temporalio/common'],
  },
  temporal: {},
  http: {},
  service: {},
  cli: {},
};
const order = Object.keys(directions);

/** The only folders that may import these libraries. */
const owners = {
  kysely: ['ledger'],
  '@temporalio/': ['activities', 'workflows', 'temporal', 'service', 'cli'],
  '@octokit/': ['platforms'],
  '@larksuiteoapi/': ['platforms'],
  '@slack/': ['platforms'],
};

/** Who may name one platform, and not only the contracts. The operator's is Steward's own, so anyone may. */
const knowsPlatforms = /^(platforms|config|service|cli\/doctor)\//;

const src = path.join(import.meta.dirname, '..', 'src');
const inSrc = (file) => path.relative(src, file).split(path.sep).join('/');

function refusal(file, specifier, onlyTypes) {
  const [folder] = inSrc(file).split('/');
  if (!directions[folder])
    return `${folder} is no known folder of src/. Give it a place in import-directions.js.`;
  if (!specifier.startsWith('.')) return packageRefusal(folder, specifier);

  const imported = inSrc(path.resolve(path.dirname(file), specifier));
  const [target] = imported.split('/');
  if (/^platforms\/(?!operator)\w+\//.test(imported) && !knowsPlatforms.test(inSrc(file)))
    return `${folder}/ may know a platform only through the contracts in platforms/.`;
  if (target === folder) return undefined;
  const below = order.slice(0, order.indexOf(folder));
  const { code = below, types = [] } = directions[folder];
  if (!below.includes(target) || ![...code, ...types].includes(target))
    return `${folder}/ may not import ${target}/. See docs/architecture.md.`;
  return onlyTypes || code.includes(target)
    ? undefined
    : `${folder}/ may import only types from ${target}/. Use \`import type\`.`;
}

function packageRefusal(folder, specifier) {
  const [, folders] = Object.entries(owners).find(([name]) => specifier.startsWith(name)) ?? [];
  if (folders && !folders.includes(folder)) return `Only ${folders.join('/, ')}/ may import ${specifier}.`;
  const { packages } = directions[folder];
  if (!packages || packages.includes(specifier)) return undefined;
  return `${folder}/ is pure and may not import ${specifier}. Have the value passed in.`;
}

/** An ESLint rule. It resolves each path, which patterns for `no-restricted-imports` cannot. */
export const importDirections = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    function check(node) {
      const specifier = node.source?.value;
      if (typeof specifier !== 'string') return;
      const onlyTypes = node.type === 'TSImportType' || (node.importKind ?? node.exportKind) === 'type';
      const message = refusal(context.filename, specifier, onlyTypes);
      if (message) context.report({ node, message });
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      TSImportType: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    };
  },
};
