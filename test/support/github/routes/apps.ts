import { z } from 'zod';
import { created, found, ok, refuse } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { page } from '../http/lists.ts';
import { nodeId, userOrGhostJson } from '../json/accounts.ts';
import { ownRepositoryJson } from '../json/repository.ts';
import type { Installation } from '../state/installation.ts';
import { sameName, stamp } from '../state/records.ts';

function signingApp({ world: { app }, incoming }: Call) {
  return app && incoming.proof === 'appKey' ? app : refuse(401, 'A JSON web token could not be decoded');
}

function installations(call: Call) {
  const app = signingApp(call);
  return app.installed ? app.installations : [];
}

function installationJson(call: Call, { id, owner, selection, suspendedAt, createdAt }: Installation) {
  const [app, { world }] = [signingApp(call), call];
  const account = userOrGhostJson(world, owner);
  return {
    ...{ id, app_id: Number(app.id), app_slug: app.slug, permissions: app.permissions, events: [] },
    ...{ account, target_id: owner.id, target_type: owner.type },
    html_url: `${world.url}/settings/installations/${id}`,
    access_tokens_url: `${world.url}/app/installations/${id}/access_tokens`,
    repositories_url: `${world.url}/installation/repositories`,
    ...{ repository_selection: selection, single_file_name: null },
    ...{ suspended_by: suspendedAt ? account : null, suspended_at: suspendedAt ?? null },
    ...{ created_at: createdAt, updated_at: createdAt },
  };
}

function installationWhere(call: Call, fits: (installation: Installation) => boolean) {
  return ok(installationJson(call, found(installations(call).find(fits))));
}

const narrowing = z.object({
  repositories: z.array(z.string()).max(500).default([]),
  repository_ids: z.array(z.number()).max(500).default([]),
});

/** The repositories that a new token is asked for, or undefined for all of the installation's. */
function askedFor(call: Call, installation: Installation) {
  const { repositories: names, repository_ids: ids } = call.input('Token', narrowing);
  if (names.length + ids.length === 0) return undefined;
  const covered = installation.repositories();
  const message =
    'There is at least one repository that does not exist or is not accessible to the parent installation.';
  return [
    ...names.map((name) => covered.find((repository) => sameName(repository.name, name))),
    ...ids.map((id) => covered.find((repository) => repository.id === id)),
  ].map((repository) => repository ?? refuse(422, message));
}

/** The only routes that an App's key opens. */
export const appRoutes: Routes = {
  'GET /app': (call) => {
    const [{ id, slug, permissions }, { world }] = [signingApp(call), call];
    const [url, { owner, createdAt }] = [`${world.url}/apps/${slug}`, world.main];
    return ok({
      ...{
        id: Number(id),
        node_id: nodeId('A', id),
        slug,
        name: slug,
        description: null,
        permissions,
        events: [],
      },
      ...{ owner: userOrGhostJson(world, owner), external_url: url, html_url: url },
      ...{ installations_count: installations(call).length, created_at: createdAt, updated_at: createdAt },
    });
  },

  'GET /app/installations': (call) => page(call, installations(call), (one) => installationJson(call, one)),

  'GET /app/installations/{installation_id}': (call) =>
    ok(installationJson(call, call.find(installations(call), 'installation_id'))),

  'GET /orgs/{org}/installation': (call) =>
    installationWhere(
      call,
      ({ owner }) => owner.type === 'Organization' && sameName(owner.login, call.params.org),
    ),

  'GET /users/{username}/installation': (call) =>
    installationWhere(call, ({ owner }) => sameName(owner.login, call.params.username)),

  'GET /repos/{owner}/{repo}/installation': (call) =>
    installationWhere(call, (installation) => installation.covers(call.repository)),

  'POST /app/installations/{installation_id}/access_tokens': (call) => {
    const [app, installation] = [signingApp(call), call.find(installations(call), 'installation_id')];
    if (installation.suspendedAt) refuse(403, 'This installation has been suspended');
    const only = askedFor(call, installation);
    return created({
      ...{ token: app.issueToken(installation, only), expires_at: stamp(Date.now() + 3_600_000) },
      ...{ permissions: app.permissions, repository_selection: only ? 'selected' : installation.selection },
    });
  },
};

export const installationRoutes: Routes = {
  'GET /installation/repositories': (call) => {
    const { installation, covers } = call.incoming;
    if (!installation || !covers) refuse(403, 'You must authenticate with an installation access token.');
    if (installation.suspendedAt) refuse(403, 'This installation has been suspended');
    const repositories = call.world.repositories.filter(covers);
    return page(call, repositories, (one) => ownRepositoryJson(one, call.incoming), 'repositories');
  },
};
