// Each toolchain's public registries, with the hosts to which they send downloads on.

export const PUBLIC = {
  npm: ['https://registry.npmjs.org/', 'https://registry.yarnpkg.com/'],
  python: ['https://pypi.org/simple', 'https://files.pythonhosted.org/'],
  crateIndex: ['https://index.crates.io/'],
  crateFiles: ['https://static.crates.io/'],
  goModules: ['https://proxy.golang.org/', 'https://storage.googleapis.com/proxy-golang-org-prod/'],
  maven: ['https://repo.maven.apache.org/maven2/', 'https://repo1.maven.org/maven2/'],
  gradle: [
    ...[
      'https://plugins.gradle.org/',
      'https://plugins-artifacts.gradle.org/',
      'https://services.gradle.org/',
    ],
    'https://github.com/gradle/gradle-distributions/releases/download/',
    'https://release-assets.githubusercontent.com/',
  ],
};

/** Anyone can publish on these, and might see who reads there. So only the registry's own path is open. */
export const ORIGINS_FOR_EVERYONE = ['https://storage.googleapis.com', 'https://github.com'];

/** The other addresses of the public registry that has this one. None for a mirror. */
export function withSiblings(address: string, group: readonly string[]): readonly string[] {
  return group.some((known) => URL.parse(known)?.host === URL.parse(address)?.host) ? group : [];
}

export function isPublicRegistry(address: string): boolean {
  return withSiblings(address, Object.values(PUBLIC).flat()).length > 0;
}
