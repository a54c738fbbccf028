import type { Grants } from './grants.ts';
import { PUBLIC, withSiblings } from './public.ts';

/** These say which modules are looked up where, and hold no address. */
const PASSED_ON = ['GOPRIVATE', 'GONOPROXY', 'GONOSUMDB', 'GOINSECURE', 'GOFLAGS'];

export async function grantGo(grants: Grants): Promise<void> {
  const answer = await grants.operator.ask('go', ['env', 'GOPROXY', 'GOSUMDB', ...PASSED_ON]);
  const [proxies, sums = '', ...values] = answer.split('\n');
  if (!proxies) return;
  grants.env.GOPROXY = proxies.replace(/[^,|]+/g, (written) => {
    const proxy = written.trim();
    if (proxy === 'direct' || proxy === 'off') return proxy;
    const address = withScheme(proxy);
    grants.allowAll(withSiblings(address, PUBLIC.goModules));
    return grants.allowWithNetrc(address)?.replace(/\/$/, '') ?? 'off';
  });
  // `off`, or a name with perhaps a key, and perhaps an address.
  const [database = 'off', address] = sums.match(/\S+/g) ?? [];
  const allowed =
    database === 'off' ? undefined : grants.allow(address ?? withScheme(database.replace(/\+.*/, '')));
  grants.set('GOSUMDB', [database, address && allowed]);
  for (const [index, name] of PASSED_ON.entries()) grants.set(name, [values[index]]);
}

function withScheme(address: string): string {
  return address.includes('://') ? address : `https://${address}`;
}
