import { basename } from 'node:path';
import type { Endpoint } from '../host-list.ts';
import { listDirectory } from '../host-account.ts';
import type { Grants } from './grants.ts';
import type { CentralMirror } from './maven.ts';
import { PUBLIC } from './public.ts';
import { hasTokenInPath } from './token-in-path.ts';

/** An init script is a program, so a login cannot be taken out of it. One that may hold any is left out whole. */
const MAY_HOLD_A_LOGIN =
  /credential|pass|pwd|login|user_?name|token|secret|key|auth|header|:\/\/[^\s/]*@|https?:[^\s'"]*\?/i;

export function grantGradle(
  grants: Grants,
  proxy: Endpoint | undefined,
  mirror: CentralMirror | undefined,
): void {
  const home = grants.operator.place('GRADLE_USER_HOME', '.gradle');
  const scripts = [
    ...listDirectory(home, /^init\.gradle(\.kts)?$/),
    ...listDirectory(`${home}/init.d`, /\.gradle(\.kts)?$/),
  ];
  for (const file of scripts) {
    const script = grants.read(file, (text) => text) ?? '';
    // The others are the operator's own tooling, with whatever that needs.
    if (!/repositor|maven/i.test(script)) continue;
    const addresses = script.match(/(?<=['"])https?:\/\/[^'"\s$]+(?=['"])/g) ?? [];
    if (MAY_HOLD_A_LOGIN.test(script) || addresses.some(hasTokenInPath)) {
      grants.warnings.push(
        `${file} may hold a login, so the sandbox does without it. If it names a mirror, name that in Maven's settings.xml, which Gradle then follows.`,
      );
      continue;
    }
    grants.allowAll(addresses);
    grants.homeFiles[`.gradle/init.d/${basename(file)}`] = script;
  }
  if (mirror) grants.homeFiles['.gradle/init.d/steward-mirror.gradle'] = mirrorScript(mirror);
  if (!mirror?.isForAll) grants.allowAll(PUBLIC.gradle);
  if (!proxy) return;
  const properties = ['http', 'https'].flatMap((scheme) => [
    `systemProp.${scheme}.proxyHost=${proxy.host}\n`,
    `systemProp.${scheme}.proxyPort=${proxy.port}\n`,
  ]);
  grants.homeFiles['.gradle/gradle.properties'] = properties.join('');
}

/** Sends to the mirror what Maven would. Older releases of Gradle lack some of these hooks. */
function mirrorScript({ url, isForAll }: CentralMirror): string {
  const replaced = isForAll ? ['https://'] : PUBLIC.maven.map((central) => central.replace(/\/$/, ''));
  const literal = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  return `def mirror = { repositories ->
  repositories.withType(MavenArtifactRepository).all { repository ->
    if (![${replaced.map(literal).join(', ')}].any { repository.url.toString().startsWith(it) }) return
    repository.url = ${literal(url)}
    if (repository.hasProperty('allowInsecureProtocol')) repository.allowInsecureProtocol = true
  }
}
if (gradle.metaClass.respondsTo(gradle, 'beforeSettings')) {
  beforeSettings { settings ->
    mirror(settings.buildscript.repositories)
    mirror(settings.pluginManagement.repositories)
    if (settings.hasProperty('dependencyResolutionManagement')) mirror(settings.dependencyResolutionManagement.repositories)
  }
  settingsEvaluated { settings ->
    if (settings.pluginManagement.repositories.isEmpty()) settings.pluginManagement.repositories.gradlePluginPortal()
  }
}
allprojects { project ->
  mirror(project.buildscript.repositories)
  mirror(project.repositories)
}
`;
}
