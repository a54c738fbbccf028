import path from 'node:path';

const core = ['domain', 'policy', 'intake'];
const adapters = ['sources', 'runner', 'delivery', 'ledger', 'prompts'];
const belowActivities = [...core, 'workflows', ...adapters.filter((part) => part !== 'sources')];
const belowFaces = [...belowActivities, 'activities', 'service'];
const adapter = { code: core, types: belowActivities.filter((part) => part !== 'workflows') };

/**
 * What each folder of src/ may import beside itself: the `code` of other folders, only the `types` of
 * further ones, and `packages` (any, where no list is given).
 */
const directions = {
  domain: { code: [], packages: [] },
  policy: { code: ['domain'], packages: ['ignore'] },
  intake: { code: ['domain', 'policy'] },
  ...Object.fromEntries(adapters.map((part) => [part, adapter])),
  workflows: {
    code: ['domain'],
    types: [...belowActivities, 'activities'],
    packages: ['@temporalio/workflow', '@temporalio/common'],
  },
  activities: { code: belowActivities },
  service: { code: [...belowActivities, 'activities', 'sources'] },
  panel: { code: belowFaces },
  cli: { code: [...belowFaces, 'panel'] },
};

const src = path.join(import.meta.dirname, '..', 'src');
const partOf = (file) => path.relative(src, file).split(path.sep)[0];

function refusal(file, specifier, onlyTypes) {
  const part = partOf(file);
  if (!directions[part]) return `${part} is no known part of src/. Give it a place in import-directions.js.`;
  const { code, types = [], packages } = directions[part];

  if (!specifier.startsWith('.')) {
    if (!packages || packages.includes(specifier) || (onlyTypes && types.length > 0)) return undefined;
    return `${part}/ is pure and may not import ${specifier}. Have the value passed in.`;
  }
  const target = partOf(path.resolve(path.dirname(file), specifier));
  if (target === part || code.includes(target)) return undefined;
  if (!types.includes(target)) return `${part}/ may not import ${target}/. See docs/architecture.md.`;
  return onlyTypes ? undefined : `${part}/ may import only types from ${target}/. Use \`import type\`.`;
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
