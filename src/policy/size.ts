import type { Change } from '../domain/change.ts';
import { grantingAny, isOversized } from './globs.ts';
import type { Limits } from './policy.ts';

const usuallyGenerated = [
  ...['package-lock.json', 'npm-shrinkwrap.json', 'yarn.lock', 'pnpm-lock.yaml', 'bun.lock', 'deno.lock'],
  ...['poetry.lock', 'uv.lock', 'pdm.lock', 'Pipfile.lock', 'pylock.toml', 'pixi.lock', 'conda-lock.yml'],
  ...['Cargo.lock', 'go.sum', 'go.work.sum', 'gradle.lockfile', 'packages.lock.json', 'conan.lock'],
  ...['Gemfile.lock', 'composer.lock', 'Podfile.lock', 'Package.resolved', 'pubspec.lock', 'mix.lock'],
  ...['flake.lock', 'MODULE.bazel.lock', '.terraform.lock.hcl', '*.pb.go', '*_pb2.py', '*_pb2_grpc.py'],
];

export const generatedPatterns = ({
  generated = usuallyGenerated,
}: Pick<Limits, 'generated'>): readonly string[] => generated;

export function withLines(change: Change, more: Change['linesByFile']): Change {
  const lines = more.reduce((sum, file) => sum + file.lines, change.lines);
  return { ...change, lines, linesByFile: [...change.linesByFile, ...more] };
}

/** The size limits that a change is over. `marked` are the paths that the base's attributes call generated. */
export function findSizeExcesses(
  change: Change,
  limits: Limits,
  marked: ReadonlySet<string> = new Set(),
): string[] {
  const { maxFiles, maxLines } = limits;
  const generated = change.lines > maxLines ? generatedLines(change, limits, marked) : 0;
  const lines = change.lines - generated;
  const beside = generated > 0 ? `, beside ${generated} in generated files` : '';
  return [
    ...(change.files > maxFiles ? [`It changes ${change.files} files; the limit is ${maxFiles}.`] : []),
    ...(lines > maxLines ? [`It changes ${lines} lines${beside}; the limit is ${maxLines}.`] : []),
  ];
}

export function generatedTest(limits: Limits, marked: ReadonlySet<string>): (path: string) => boolean {
  const isListed = grantingAny(generatedPatterns(limits), 'anywhere');
  return (path) => marked.has(path) || (!isOversized(path) && isListed(path));
}

function generatedLines({ linesByFile }: Change, limits: Limits, marked: ReadonlySet<string>): number {
  const isGenerated = generatedTest(limits, marked);
  return linesByFile
    .filter(({ paths }) => paths.every(isGenerated))
    .reduce((sum, { lines }) => sum + lines, 0);
}
