import type { Settings } from '../../config/index.ts';
import type { Secrets } from '../../config/secrets.ts';
import { modelEndpoint, type ModelSettings } from '../../gateway/endpoint.ts';
import { withOwnKeyOnly } from '../../gateway/keys.ts';
import { hasPrice } from '../../gateway/prices.ts';
import { type DoctorFinding, ok } from './finding.ts';

type Role = 'agent' | 'router';

const unmetered =
  'Its cost is only what it reports as a turn ends, so a cap cannot end a turn and a stopped turn may be free.';

/** Whether the gateway keeps each role's key from it, and what is given up where it does not. */
export function gatewayFindings(
  { agent, router }: Pick<Settings, Role>,
  { agentEnv, routerEnv }: Pick<Secrets, 'agentEnv' | 'routerEnv'>,
  runnable: readonly Role[],
): DoctorFinding[] {
  const roles = { agent: { ...agent, env: agentEnv }, router: { ...router, env: routerEnv } };
  return runnable.map((role) => {
    if (role === 'router' && router.direct) return ok('gateway', "It meters the router's requests.");
    const other = role === 'agent' ? roles.router : roles.agent;
    return gatewayFinding(role, roles[role], other, agent.sandbox !== 'none');
  });
}

function gatewayFinding(
  role: Role,
  own: ModelSettings,
  other: ModelSettings,
  isConfined: boolean,
): DoctorFinding {
  const warning = (message: string): DoctorFinding => ({ name: 'gateway', state: 'warning', message });
  const endpoint = modelEndpoint(own);
  if (!endpoint) return warning(`The ${role} is outside the gateway. ${exposure(role, own)} ${unmetered}`);

  const { key, keyVariable } = endpoint;
  const meters = `meters the ${role}'s requests`;
  if (key === undefined) return ok('gateway', `It ${meters}, to a server that needs no key.`);
  if (!isConfined) {
    return warning(
      `It holds ${keyVariable} and ${meters}. But with \`agent.sandbox: none\` an agent can read that key ` +
        "from .env or from Steward's process, and spend it unmetered.",
    );
  }
  if (!hasPrice(endpoint)) {
    return warning(
      `It holds ${keyVariable} and ${meters}, but knows no price for the model, so the cost caps do not count them. ` +
        `Set ${role}.price${own.model === undefined ? `, or name ${role}.model` : ''}.`,
    );
  }
  const passed = withOwnKeyOnly(own, other).env;
  const withheld = Object.keys(own.env).filter((name) => !Object.hasOwn(passed, name));
  const others = withheld.length > 0 ? ` The ${role} does not see ${withheld.join(' or ')} either.` : '';
  return ok(
    'gateway',
    `It holds ${keyVariable}, which the ${role} never sees, and meters each request.${others}`,
  );
}

function exposure(role: Role, { use, login }: ModelSettings): string {
  if (login !== undefined)
    return `It can read and replace the tokens in ${role}.login, which a key would avoid.`;
  const cause = use === 'custom' ? 'It is a custom agent' : 'Steward has no address for its provider';
  return `${cause}, so it sees every key in ${role}.env.`;
}
