// The platforms' habits, for code that has the ledger but no connection. A platform that has any is listed here.
import type { ForgeConventions } from './forge.ts';
import { githubForgeConventions, githubSourceConventions } from './github/conventions.ts';
import type { SourceConventions } from './source.ts';

export const sourceConventions: readonly SourceConventions[] = [githubSourceConventions];

export const forgeConventions: ForgeConventions = githubForgeConventions;
