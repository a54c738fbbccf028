import type { ForgeAccount } from '../forge-account.ts';
import { forgeAccount } from '../shared/account/index.ts';
import type { AccountOptions } from '../shared/connection.ts';
import { type ConnectedForge, forgeSource } from '../shared/forge-source.ts';
import { isIntact } from '../shared/intact-reply.ts';
import { GiteaMemberships } from './access.ts';
import { GiteaApi, type GiteaApiOptions } from './api.ts';
import { openAttachment } from './attachments.ts';
import { giteaCheckHint } from './checks.ts';
import { asSetupError, connect, type GiteaConnection, signIn } from './connection.ts';
import { giteaText } from './conventions.ts';
import { giteaFinder, repositoryIn } from './finder.ts';
import { giteaForge } from './forge.ts';
import { missingPermissions, setupWarnings } from './permissions.ts';
import { edit, find, react, removeCopies, send, showStatus } from './replies.ts';
import { giteaSurveyor } from './survey.ts';

/** Checks the token, and throws a `SetupError` that names the fix if it is wrong. */
export async function connectGiteaAccount(options: AccountOptions & GiteaApiOptions): Promise<ForgeAccount> {
  const api = new GiteaApi(options);
  const identity = await signIn(api).catch((error: unknown) => {
    throw asSetupError(error, api);
  });
  const { account } = identity;
  return forgeAccount({
    ...{ name: 'gitea', title: 'Gitea', account, options },
    surveyor: giteaSurveyor(api),
    now: () => api.now,
    finder: (signal) => giteaFinder(api, account.login, signal),
    asSetupError: (error) => asSetupError(error, api),
    open(entry, ids) {
      const connection = connect(api, { ...identity, options }, entry, ids);
      const forge = connectedForge(connection);
      return {
        ...{ connection, forge, merger: forge, checkHint: giteaCheckHint },
        update(listed) {
          connection.entry = listed;
          connection.client.update(repositoryIn(listed));
        },
      };
    },
  });
}

function connectedForge(connection: GiteaConnection): ConnectedForge {
  const { client, account } = connection;
  const memberships = new GiteaMemberships(client);
  return {
    ...giteaForge(connection),
    ...forgeSource(connection, memberships),
    account,
    get repository() {
      return connection.entry.name;
    },
    missingPermissions: (allow) => missingPermissions(client, memberships, allow),
    setupWarnings: () => setupWarnings(client),
    requestLabel: connection.options.label,
    openAttachment: (thread, address, signal) => openAttachment(client, thread, address, signal),
    isIntact: (url, reply) => isIntact(connection, giteaText.safeBody, url, reply),
    react: (message) => react(client, message),
    send: (reply, permit) => send(connection, reply, permit),
    find: (reply) => find(connection, reply),
    edit: (url, reply) => edit(client, url, reply),
    showStatus: (status) => showStatus(client, status),
    removeCopies: (reply) => removeCopies(connection, reply),
  };
}
