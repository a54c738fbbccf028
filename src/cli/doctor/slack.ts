import type { Settings } from '../../config/index.ts';
import type { Secrets } from '../../config/secrets.ts';
import { slackManifestFile } from '../../config/starter.ts';
import { slackOptions } from '../../service/sources.ts';
import { type DoctorFinding, failure, ok } from './finding.ts';

const nobodyAllowed =
  'policy.allow names nobody on Slack, so every request there is ignored. Add slack:MEMBER_ID, or slack:channel:CHANNEL_ID.';

export async function* checkSlackSetUp(
  settings: Settings,
  secrets: Secrets,
): AsyncGenerator<DoctorFinding, void> {
  const { slack, policy } = settings;
  if (!slack) return;
  const allowed = [policy, ...(policy.repositories ?? []).map((own) => own.policy)].flatMap(
    ({ allow }) => allow,
  );
  const named = [...allowed, ...Object.keys({ ...slack.repositories, ...policy.admission.messages })];
  const idsIn = (pattern: RegExp): string[] => [
    ...new Set(named.flatMap((entry) => pattern.exec(entry)?.[1] ?? [])),
  ];
  const { checkSlack } = await import('../../platforms/slack/check.ts');
  try {
    const { summary, warnings } = await checkSlack(slackOptions(slack, secrets), {
      manifestFile: slackManifestFile,
      people: idsIn(/^slack:([UW]\w+)$/),
      channels: [...new Set([...slack.readAll, ...idsIn(/^slack:(?:channel:)?([CG]\w+)$/)])],
    });
    yield ok('slack', summary);
    if (!allowed.some((entry) => entry.startsWith('slack:'))) warnings.unshift(nobodyAllowed);
    for (const message of warnings) yield { name: 'slack', state: 'warning', message };
  } catch (error) {
    yield failure('slack', error);
  }
}
