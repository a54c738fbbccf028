import type { Git } from './git.ts';
import { commitId } from './repository.ts';

/** The servers to which a commit's `.lfsconfig` sends everyone who clones it. Steward itself asks none of them. */
export async function lfsServersNamed(git: Git, commit: string): Promise<string[]> {
  const source = ['--no-includes', '--blob', `${commitId(commit)}:.lfsconfig`];
  const keys = String.raw`^(lfs\.url|remote\.origin\.lfsurl)$`;
  const { stdout } = await git.attempt(['config', '-z', ...source, '--get-regexp', keys]);
  return stdout.split('\0').flatMap((entry) => entry.split('\n')[1] || []);
}

/** Whether that is the repository's own, by its web or its ssh address. */
export function isOwnLfsServer(written: string, remoteUrl: string): boolean {
  const [named, own] = [written.replace(/^([\w.-]+@[\w.-]+):/, 'ssh://$1/'), remoteUrl].map((address) => {
    const { hostname = '', pathname = '' } = URL.parse(address) ?? {};
    const path = pathname.replace(/(\.git)?(\/info\/lfs)?\/?$/, '').split('/');
    return [hostname, ...path.slice(-2)].join('/').toLowerCase();
  });
  return named === own;
}
