import { grantingAny, type Matcher } from './globs.ts';
import type { Policy } from './policy.ts';

/** The usual names of the branches that a project keeps up. */
const usualBases = [
  ...['main', 'master', 'trunk', 'dev', 'develop', 'development', 'next', 'beta'],
  ...['release*', 'rel[-_]*', 'stable*', 'lts*', 'maint', 'maint-*', 'maintenance', 'support', 'hotfix'],
  ...['v[0-9]*', '[0-9]*.*', '*-stable', '*_STABLE', '*-maintenance', 'branch-[0-9]*'],
];

/** Which branches a request may name as its base. The default branch is always among them. */
export const allowedBases = ({ bases = usualBases }: Pick<Policy, 'bases'>): Matcher =>
  grantingAny(bases, 'root');
