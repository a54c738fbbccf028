import type { Forge } from '../intake/forge.ts';
import { connectGitHub, type GitHub } from '../sources/github/index.ts';
import type { Secrets } from './secrets.ts';
import type { Settings } from './settings/index.ts';

export interface OpenGitHub {
  readonly github: GitHub;
  /** Merges with GITHUB_MERGE_TOKEN where that is set. */
  readonly merger: Pick<Forge, 'merge'>;
}

export async function openGitHub(settings: Settings, secrets: Secrets): Promise<OpenGitHub> {
  const github = await connectGitHub({ ...settings.github, token: secrets.githubToken });
  if (!secrets.mergeToken) return { github, merger: github };
  return { github, merger: await connectGitHub({ ...settings.github, token: secrets.mergeToken }) };
}
