import { modelEndpoint, type ModelSettings } from '../../gateway/endpoint.ts';
import { withOwnKeyOnly } from '../../gateway/keys.ts';
import { type DoctorFinding, ok } from './finding.ts';

type Role = 'agent' | 'router';

const unmetered =
  'Its cost is only what it reports as a turn ends, so a cap cannot end a turn and a stopped turn may be free.';

/** Whether the gateway keeps each role's key from it, and what is given up where it does not. */
export function gatewayFindings(roles: Record<Role, ModelSettings>, isConfined: boolean): DoctorFinding[] {
  return [
    gatewayFinding('agent', roles.agent, roles.router, isConfined),
    gatewayFinding('router', roles.router, roles.agent, isConfined),
  ];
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
