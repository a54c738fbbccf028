import { created, ok, refuse } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { stamp } from '../state/records.ts';

function installedApp({ world: { app }, incoming }: Call) {
  if (!app || incoming.proof !== 'appKey') refuse(401, 'A JSON web token could not be decoded');
  return app.installed ? app : refuse(404, 'Not Found');
}

/** The only routes that an App's key opens. */
export const appRoutes: Routes = {
  'GET /repos/{owner}/{repo}/installation': (call) => {
    const { installation: id, slug, permissions, ...app } = installedApp(call);
    const { world, owner, createdAt } = call.repository;
    const url = `${world.url}/app/installations/${id}`;
    return ok({
      ...{ id, app_id: Number(app.id), app_slug: slug, permissions, events: [] },
      ...{ account: null, target_id: owner.id, target_type: owner.type },
      ...{
        html_url: url,
        access_tokens_url: `${url}/access_tokens`,
        repositories_url: `${url}/repositories`,
      },
      ...{ repository_selection: 'selected', single_file_name: null, suspended_by: null, suspended_at: null },
      ...{ created_at: createdAt, updated_at: createdAt },
    });
  },

  'POST /app/installations/{installation_id}/access_tokens': (call) => {
    const app = installedApp(call);
    if (Number(call.params.installation_id) !== app.installation) refuse(404, 'Not Found');
    const expiry = stamp(Date.now() + 3_600_000);
    return created({ token: app.issueToken(), expires_at: expiry, permissions: app.permissions });
  },
};
