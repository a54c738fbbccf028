import type { Routes } from '../http/call.ts';
import { accountRoutes } from './accounts.ts';
import { appRoutes, installationRoutes } from './apps.ts';
import { branchRoutes } from './branches.ts';
import { checkRoutes } from './checks.ts';
import { commentRoutes } from './comments.ts';
import { commitRoutes } from './commits.ts';
import { contentRoutes } from './contents.ts';
import { gitDataRoutes } from './git-data.ts';
import { inlineCommentRoutes } from './inline-comments.ts';
import { issueRoutes } from './issues.ts';
import { pullRoutes } from './pulls.ts';
import { reactionRoutes } from './reactions.ts';
import { repositoryRoutes } from './repositories.ts';
import { reviewRoutes } from './reviews.ts';
import { ruleRoutes } from './rules.ts';
import { searchRoutes } from './search.ts';
import { statusRoutes } from './statuses.ts';
import { triageRoutes } from './triage.ts';

/** The first match wins, and a ref may hold slashes: so `commits/{ref}` comes after `commits/{ref}/status`. */
export const routes: Routes = {
  ...accountRoutes,
  ...appRoutes,
  ...installationRoutes,
  ...repositoryRoutes,
  ...branchRoutes,
  ...issueRoutes,
  ...triageRoutes,
  ...searchRoutes,
  ...commentRoutes,
  ...reactionRoutes,
  ...pullRoutes,
  ...ruleRoutes,
  ...reviewRoutes,
  ...inlineCommentRoutes,
  ...statusRoutes,
  ...checkRoutes,
  ...commitRoutes,
  ...contentRoutes,
  ...gitDataRoutes,
};
