import type { Account, Credential } from '../state/records.ts';
import type { World } from '../state/world.ts';

export const nodeId = (prefix: string, id: number | string) => `${prefix}_${id}`;

/** Fields that the schemas require and nothing reads: `<name>_url` for each name. */
export function urlFields(base: string, names: string) {
  return Object.fromEntries(names.split(/\s+/).map((name) => [`${name}_url`, `${base}/${name}`]));
}

/** For the places where GitHub's schema allows no null: a deleted account shows as `ghost`. */
export function userOrGhostJson(world: World, account: Account) {
  const { login, id, type } = (account.deleted && world.account('ghost')) || account;
  const url = `${world.url}/users/${encodeURIComponent(login)}`;
  return {
    login,
    id,
    node_id: nodeId('U', id),
    type,
    site_admin: false,
    gravatar_id: '',
    url,
    html_url: `${world.url}/${encodeURIComponent(login)}`,
    ...urlFields(url, 'avatar events followers following gists organizations received_events'),
    ...urlFields(url, 'repos starred subscriptions'),
  };
}

export function userJson(world: World, account: Account | undefined) {
  return account && !account.deleted ? userOrGhostJson(world, account) : null;
}

export function profileJson(world: World, account: Account) {
  return {
    ...userOrGhostJson(world, account),
    ...{ name: null, company: null, blog: '', location: null, email: null, hireable: null, bio: null },
    ...{ public_repos: 0, public_gists: 0, followers: 0, following: 0 },
    created_at: world.main.createdAt,
    updated_at: world.main.createdAt,
  };
}

export function quotaJson(world: World, { viewer, installation }: Credential) {
  const used = world.charged.get(installation ?? viewer) ?? 0;
  // Tests poll far faster than production does, so only a fault exhausts the quota.
  return { limit: 5000, used, remaining: Math.max(5000 - used, 1), reset: world.quotaResetsAt };
}
