import { invalid } from '../http/answer.ts';
import { accountJson } from './events.ts';
import { sameName, stamp, type Account } from './records.ts';
import type { Repository, RepositoryOptions } from './repository.ts';
import type { World } from './world.ts';

/** A name that only leads to a repository which has given it up is free. */
function requireFree(world: World, fullName: string, mover?: Repository) {
  const holder = world.repository(fullName);
  if (holder && holder !== mover && sameName(holder.fullName, fullName))
    invalid('Repository', { field: 'name', message: 'name already exists on this account' });
}

function tellInstallation(repository: Repository, action: 'added' | 'removed') {
  const installation = repository.world.app?.installationFor(repository);
  if (installation) repository.world.events.selection(installation, action, repository);
}

export function createRepository(
  world: World,
  owner: Account,
  name: string,
  options: RepositoryOptions,
  by: Account,
) {
  requireFree(world, `${owner.login}/${name}`);
  const repository = world.addRepository(owner, name, options);
  world.events.repository(repository, 'created', by);
  tellInstallation(repository, 'added');
  return repository;
}

/** Renames it, transfers it, or both. It keeps its id, its threads and its own webhooks. */
export function moveRepository(repository: Repository, owner: Account, name: string, by: Account) {
  const { world, owner: formerOwner, name: formerName } = repository;
  requireFree(world, `${owner.login}/${name}`, repository);
  const isTransfer = owner !== formerOwner;
  if (isTransfer) tellInstallation(repository, 'removed');
  world.moveRepository(repository, owner, name);
  repository.updatedAt = stamp();
  if (isTransfer) {
    const from = {
      [formerOwner.type === 'Organization' ? 'organization' : 'user']: accountJson(formerOwner),
    };
    world.events.repository(repository, 'transferred', by, { owner: { from } });
    tellInstallation(repository, 'added');
  }
  if (name !== formerName)
    world.events.repository(repository, 'renamed', by, { repository: { name: { from: formerName } } });
}

export function changeSettings(
  repository: Repository,
  changes: Partial<Repository['settings']>,
  by: Account,
) {
  const { settings, world } = repository;
  const before = { ...settings };
  Object.assign(settings, changes);
  repository.updatedAt = stamp();
  if (settings.archived !== before.archived)
    world.events.repository(repository, settings.archived ? 'archived' : 'unarchived', by);
  if (settings.private !== before.private)
    world.events.repository(repository, settings.private ? 'privatized' : 'publicized', by);
}

export function deleteRepository(repository: Repository, by: Account) {
  repository.world.events.repository(repository, 'deleted', by);
  tellInstallation(repository, 'removed');
  repository.world.removeRepository(repository);
}
