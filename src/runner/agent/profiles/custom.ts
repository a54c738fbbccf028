import { SetupError } from '../../../domain/setup-error.ts';
import type { Profile } from '../profile.ts';
import { resolveCommand } from '../program.ts';

/** Any ACP agent. Its command and its variables are all that it is told. */
export const custom: Profile = {
  async program({ command }) {
    if (!command?.length) {
      throw new SetupError('settings', 'A custom agent needs agent.command, such as [my-agent, acp].');
    }
    return resolveCommand(command, 'Install it, or correct agent.command.');
  },

  configure({ login, env }, { variables = {} }) {
    if (login !== undefined) {
      throw new SetupError(
        'settings',
        'Steward cannot tell where a custom agent keeps its login. ' +
          'Remove agent.login, and pass credentials by agent.env or agent.mounts.',
      );
    }
    // The operator's own, such as its model's address, are not the repository's to change.
    const added = Object.entries(variables).filter(([name]) => !(name in env));
    return { env: {}, variables: Object.fromEntries(added), files: {}, hosts: [] };
  },
};
