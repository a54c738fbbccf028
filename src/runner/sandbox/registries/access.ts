import { HostAccount } from '../host-account.ts';
import { USUAL_PROXY } from '../proxy.ts';
import type { RegistryLogin, SandboxOptions } from '../sandbox.ts';
import { grantCargo } from './cargo.ts';
import { grantGo } from './go.ts';
import { grantGradle } from './gradle.ts';
import { Grants } from './grants.ts';
import { grantMaven } from './maven.ts';
import { grantNpm } from './npm.ts';
import { grantPip, grantUv } from './python.ts';

export interface RegistryAccess {
  /** Their URLs. */
  readonly registries: readonly string[];
  /** The only part that is secret. It never enters a sandbox. */
  readonly logins: readonly RegistryLogin[];
  readonly env: Readonly<Record<string, string>>;
  readonly readable: readonly string[];
  /** The settings that no variable can carry, by their path in a ticket's home. */
  readonly homeFiles: Readonly<Record<string, string>>;
  /** What of the operator's settings could not be passed on, each with the fix. */
  readonly warnings: readonly string[];
}

/** What lets the package managers in a sandbox use the registries and mirrors that the operator's use. */
export async function registryAccess(
  kind: SandboxOptions['kind'],
  operator = new HostAccount(),
): Promise<RegistryAccess> {
  const grants = new Grants(operator);
  grantUv(grants);
  grantCargo(grants);
  grantJava(grants, kind);
  await Promise.all([grantNpm(grants), grantPip(grants), grantGo(grants)]);
  // Sorted, so that the same settings give the same answer whichever tool spoke first.
  const sorted = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).sort());
  return {
    registries: [...grants.registries].sort(),
    logins: grants.logins,
    env: sorted(grants.env),
    readable: [...grants.readable].sort(),
    homeFiles: sorted(grants.homeFiles),
    warnings: [...new Set(grants.warnings)],
  };
}

/** A repository's wrapper brings its own Maven or Gradle, so Java alone is enough. Neither heeds HTTPS_PROXY. */
function grantJava(grants: Grants, kind: SandboxOptions['kind']): void {
  if (!grants.operator.find('java') && !grants.operator.env.JAVA_HOME) return;
  const proxy = kind === 'none' ? undefined : USUAL_PROXY;
  grantGradle(grants, proxy, grantMaven(grants, proxy));
}
