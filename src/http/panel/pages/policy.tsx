import type { FC } from 'hono/jsx';
import { policyAsSettings, policyVersions, type PolicyView } from '../../../app/queries/index.ts';
import { configuredForges } from '../../../config/repository.ts';
import { findRepository } from '../../../ledger/repositories.ts';
import { workflowFilePatterns } from '../../../platforms/conventions.ts';
import { guardedPaths, liftedPaths } from '../../../policy/limits.ts';
import type { Policy } from '../../../policy/policy.ts';
import { pageIn } from '../parameters.ts';
import { Facts, Heading, Section } from '../parts/blocks.tsx';
import { Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { RepositoryPicker } from '../parts/repository-filter.tsx';
import { Ago, codeLine, figure, Written } from '../parts/text.tsx';

const modes: Record<Policy['mode'], string> = {
  off: 'Off: only explicit requests are judged.',
  observe: 'Observe: unasked work is judged and recorded, but not taken on.',
  auto: 'Auto: unasked work that a rule matches is taken on.',
};

export async function policyPage({ c, db, settings, scope }: PageVisit): Promise<PageView> {
  const [key, another] = scope.keys ?? [];
  const repository = key && !another ? await findRepository(db, key) : undefined;
  const [inForce] = (await policyVersions(db, { limit: 1 }, repository)).items;
  const { items, next } = await policyVersions(db, pageIn(c), repository);
  const body = (
    <>
      <Heading
        title="Policy"
        about="Who may ask for what. To change it, edit the settings file: Steward picks that up as it runs."
      >
        {scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}
      </Heading>
      {inForce && (
        <Section
          title={repository ? `In force in ${repository.name}` : 'In force'}
          aside={<code>{inForce.version}</code>}
        >
          <div class="card padded">
            <Summary
              {...inForce.policy}
              workflowFiles={(repository ? [repository.forge] : configuredForges(settings)).flatMap(
                workflowFilePatterns,
              )}
            />
          </div>
        </Section>
      )}
      <Section title="History">
        <ol class="card">
          {items.map((version) => (
            <Version {...version} />
          ))}
        </ol>
      </Section>
      <Pager c={c} next={next} />
    </>
  );
  return { title: 'Policy', body };
}

const planned = {
  asked: 'When asked for',
  inferred: 'When asked for, and for unasked work',
  always: 'Always',
};

const Summary: FC<Policy & { workflowFiles: readonly string[] }> = ({
  allow,
  bots,
  mode,
  rules,
  planFirst,
  limits,
  merge,
  workflowFiles,
}) => (
  <Facts
    of={{
      Allowed: allow.join(', '),
      Bots: bots.join(', '),
      Mode: modes[mode],
      Rules: rules.map(({ id, instruction, enabled }) => (
        <Written text={`${id}${enabled ? '' : ' (off)'}: ${instruction}`} />
      )),
      'Plan first': planned[planFirst ?? 'asked'],
      Limits: `${figure(limits.maxFiles)} files, ${figure(limits.maxLines)} changed lines`,
      Protected: guardedPaths(limits, workflowFiles).map(codeLine),
      Except: liftedPaths(limits).map(codeLine),
      Merging: merge.auto
        ? `By Steward, under ${merge.maxLines} lines. Approvals needed: ${merge.approvals}`
        : 'By a person',
    }}
  />
);

const Version: FC<PolicyView> = ({ version, at, changed, policy }) => (
  <li id={version}>
    <details class="version">
      <summary>
        <code>{version}</code> {changed.length > 0 ? `Changed ${changed.join(', ')}` : 'The first version'}
        <span class="meta">
          <Ago at={at} />
        </span>
      </summary>
      <pre>{policyAsSettings(policy)}</pre>
    </details>
  </li>
);
