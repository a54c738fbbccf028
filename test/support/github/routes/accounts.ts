import { found, ok, refuse } from '../http/answer.ts';
import type { Routes } from '../http/call.ts';
import { profileJson, quotaJson, userOrGhostJson } from '../json/accounts.ts';
import { permissionsJson } from '../json/repository.ts';

const COARSE_PERMISSIONS: Record<string, string> = { maintain: 'write', triage: 'read' };

export const accountRoutes: Routes = {
  'GET /user': ({ world, actor, incoming }) =>
    incoming.proof === 'installation'
      ? refuse(403, 'Resource not accessible by integration')
      : ok(profileJson(world, actor)),

  'GET /user/{account_id}': (call) => {
    const living = call.world.accounts.filter((account) => !account.deleted);
    return ok(profileJson(call.world, call.find(living, 'account_id')));
  },

  'GET /users/{username}': ({ world, params }) =>
    ok(profileJson(world, found(world.account(params.username)))),

  'GET /rate_limit': ({ world, incoming }) => {
    const core = quotaJson(world, incoming);
    return ok({ rate: core, resources: { core, search: { ...core, limit: 30, remaining: 30, used: 0 } } });
  },

  'GET /repos/{owner}/{repo}/collaborators/{username}/permission': (call) => {
    const { world, repository, params } = call;
    call.require('write');
    const account = world.account(params.username);
    if (account?.type !== 'User') refuse(404, `${params.username} is not a user`);
    const role = repository.permissionOf(account);
    const permissions = permissionsJson(repository, account);
    return ok({
      permission: COARSE_PERMISSIONS[role] ?? role,
      role_name: role,
      user: { ...userOrGhostJson(world, account), role_name: role, permissions },
    });
  },

  'GET /orgs/{org}/teams/{team_slug}/members': ({ world, params }) => {
    const team = found(world.teams.get(`${params.org}/${params.team_slug}`.toLowerCase()));
    return ok([...team].map((member) => userOrGhostJson(world, member)));
  },

  'GET /orgs/{org}/teams/{team_slug}/memberships/{username}': ({ world, params, incoming }) => {
    const team = found(world.teams.get(`${params.org}/${params.team_slug}`.toLowerCase()));
    if (!team.has(found(world.account(params.username)))) refuse(404, 'Not Found');
    return ok({ state: 'active', role: 'member', url: encodeURI(decodeURI(incoming.url.href)) });
  },
};
