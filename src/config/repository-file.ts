// `.steward.yaml`. It has no setting that could admit anyone, reach a host, mount a path or lift a limit.
import { z } from 'zod';
import type { Conventions } from '../domain/conventions.ts';
import { FaultyRepositoryFile, repositoryFileName } from '../domain/repository-file.ts';
import { SetupError } from '../domain/setup-error.ts';
import type { WorkspaceSettings } from '../domain/workspace.ts';
import type { StoredRepositoryFile } from '../git/repository-file.ts';
import type { Limits } from '../policy/policy.ts';
import { conventionsSection } from './conventions-section.ts';
import { SettingsDocument } from './document.ts';
import { pathPattern } from './policy-section.ts';
import { decodeText } from './text-file.ts';
import { count, list, quoted, refuse, section } from './values.ts';
import { workspaceFields } from './workspace-section.ts';

/** Each alias costs a pass over the file, and each pattern one over every path of a change. */
const mostAliases = 20;
const mostPatterns = 200;
/** Deep nesting takes YAML seconds to give up on. */
const mostBrackets = 500;

export interface RepositoryFile {
  readonly workspace: Partial<WorkspaceSettings>;
  readonly conventions: Partial<Conventions>;
  readonly limits: Partial<Pick<Limits, 'protectedPaths' | 'maxFiles' | 'maxLines'>>;
}

/** What the operator has set for one repository. */
export interface OperatorSettings {
  readonly workspace: WorkspaceSettings;
  readonly conventions: Partial<Conventions>;
  readonly limits: Limits;
}

/** A section that says why the operator's other settings have no place in it. */
function only<Shape extends z.ZodRawShape>(
  shape: Shape,
  operators: readonly string[],
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((input, context) => {
    const key = operators.find((name) => typeof input === 'object' && input !== null && name in input);
    const fix = 'can be set only by whoever runs Steward. Remove it, or ask them.';
    return key === undefined ? input : refuse(context, fix, [key]);
  }, section(shape));
}

const limits = only(
  {
    protectedPaths: list(
      pathPattern.refine(
        (pattern) => !pattern.startsWith('!'),
        'cannot lift a protection in this file. Remove the pattern with the !.',
      ),
    )
      .refine(
        (all) => all.length <= mostPatterns,
        `has more than ${mostPatterns} patterns. Join some with * or **.`,
      )
      .optional(),
    maxFiles: count(1).optional(),
    maxLines: count(1).optional(),
  },
  ['generated'],
);

/** `requestLabel` is the one with which people hand a thread to Steward. */
export function repositoryFileSchema(requestLabel?: string): z.ZodType<RepositoryFile> {
  const ofPolicy = [
    'allow',
    'bots',
    'mode',
    'wake',
    'admission',
    'rules',
    'merge',
    'bases',
    'labels',
    'planFirst',
  ];
  return only(
    {
      workspace: section(workspaceFields),
      conventions: conventionsSection,
      policy: only({ limits }, ofPolicy),
      // Its short form.
      limits,
    },
    ['agent', 'router', 'budgets', 'github', 'gitea', 'repositories', 'signing', 'runners', 'schedules'],
  ).transform(({ workspace, conventions, policy, limits: short }, context) => {
    const label = conventions.labels?.find((name) => name.toLowerCase() === requestLabel?.toLowerCase());
    if (label !== undefined)
      refuse(context, `holds ${quoted(label)}, the label that asks Steward for work. Remove it.`, [
        'conventions',
        'labels',
      ]);
    const [isShort, isLong] = [short, policy.limits].map((each) => Object.values(each).some(Boolean));
    if (isShort && isLong) refuse(context, 'is given under policy too. Keep one of the two.', ['limits']);
    return { workspace, conventions, limits: isShort ? short : policy.limits };
  });
}

/** Throws `FaultyRepositoryFile`, whose message has the line. */
export function parseRepositoryFile(stored: StoredRepositoryFile, requestLabel?: string): RepositoryFile {
  if ('fault' in stored) throw new FaultyRepositoryFile(stored.fault);
  try {
    const text = decodeText(repositoryFileName, stored.bytes);
    if ((text.match(/[[{]|[-?] +(?=[-?] )/g)?.length ?? 0) > mostBrackets)
      throw new FaultyRepositoryFile(
        `${repositoryFileName} opens more than ${mostBrackets} lists or sections. Simplify it.`,
      );
    return new SettingsDocument(repositoryFileName, text, mostAliases).read(
      repositoryFileSchema(requestLabel),
    );
  } catch (error) {
    throw error instanceof SetupError ? new FaultyRepositoryFile(error.message) : error;
  }
}

/** The file fills what the operator has left open. Of two limits, the tighter holds. */
export function withRepositoryFile(operator: OperatorSettings, file: RepositoryFile): OperatorSettings {
  const { workspace, conventions, limits } = operator;
  const tighter = (own: number, other = own): number => Math.min(own, other);
  return {
    workspace: {
      prepare: workspace.prepare ?? file.workspace.prepare,
      check: workspace.check ?? file.workspace.check,
      timeout: tighter(workspace.timeout, file.workspace.timeout),
      env: { ...file.workspace.env, ...workspace.env },
    },
    conventions: { ...file.conventions, ...conventions },
    limits: {
      ...limits,
      // The last pattern that matches decides, and the file's can only guard.
      protectedPaths: [...limits.protectedPaths, ...(file.limits.protectedPaths ?? [])],
      maxFiles: tighter(limits.maxFiles, file.limits.maxFiles),
      maxLines: tighter(limits.maxLines, file.limits.maxLines),
    },
  };
}

/** The names of the file's settings that have no effect, since the operator's stand. */
export function overruled(operator: OperatorSettings, file: RepositoryFile): string[] {
  const effective = withRepositoryFile(operator, file);
  const differing = (prefix: string, written: object = {}, holding: object = {}): string[] => {
    const values = new Map<string, unknown>(Object.entries(holding));
    return Object.entries(written).flatMap(([name, value]: [string, unknown]) =>
      value === undefined || JSON.stringify(value) === JSON.stringify(values.get(name))
        ? []
        : [`${prefix}.${name}`],
    );
  };
  return [
    ...differing('workspace', { ...file.workspace, env: undefined }, effective.workspace),
    ...differing('workspace.env', file.workspace.env, effective.workspace.env),
    ...differing('conventions', file.conventions, effective.conventions),
    ...differing('limits', { ...file.limits, protectedPaths: undefined }, effective.limits),
  ];
}
