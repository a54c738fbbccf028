import { chatNames } from '../platforms/conventions.ts';
import { z } from 'zod';
import { forgeNames } from '../domain/repository.ts';
import type { FilePolicy } from '../policy/file-policy.ts';
import { checkRunnable, prices } from './agent-section.ts';
import { budgetsSection } from './budgets-section.ts';
import { conventionsSection } from './conventions-section.ts';
import { buildFilePolicy, readOverrides, parseSelector } from './overrides.ts';
import { withKnownForges } from './policy-forges.ts';
import { policySection } from './policy-section.ts';
import { configuredForges } from './repository.ts';
import { resolveRouter, type WrittenRouter } from './router-section.ts';
import type { Settings } from './settings.ts';
import { parsedOnce, quoted, refuse, section, text } from './values.ts';
import { workspaceSection } from './workspace-section.ts';

/** What an override starts from, and can change any setting of. */
const sections = {
  policy: policySection,
  workspace: workspaceSection,
  conventions: conventionsSection,
  budgets: budgetsSection,
};

export const overrideSection = section({
  ...sections,
  agent: section({ model: text("a model's name"), price: prices.optional() }).optional(),
});

/** Like `schema.transform`, which is also given the input as it was written. */
export function withWritten<Read, Result>(
  schema: z.ZodType<Read>,
  transform: (read: Read, whole: unknown, context: z.RefinementCtx) => Result,
): z.ZodType<Result> {
  return z.unknown().transform((whole, context) => {
    const { data, error } = schema.safeParse(whole, parsedOnce);
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return data === undefined ? z.NEVER : transform(data, whole, context);
  });
}

/** Reads `repositories` over the file's other sections, and joins all its policies into one. */
export function withOverrides(
  file: unknown,
  common: Omit<Settings, 'repositories'>,
  writtenRouter: WrittenRouter,
  context: z.RefinementCtx,
): Pick<Settings, 'policy' | 'repositories'> {
  const forges = configuredForges(common);
  const listed = { github: common.github?.repositories, gitea: common.gitea?.repositories };
  const policy = withKnownForges(common.policy, { forges, path: ['policy'], isOverride: false }, context);
  for (const chat of chatNames) {
    for (const name of Object.values(common[chat]?.repositories ?? {}).flat()) {
      const selector = parseSelector(name, listed);
      if ('fault' in selector)
        refuse(context, `has ${quoted(name)}, which ${selector.fault}`, [chat, 'repositories']);
    }
  }
  const read = readOverrides(
    file,
    { listed, inherited: Object.keys(sections), schema: overrideSection },
    context,
  );
  const overrides = read.map(({ key, agent: own, ...entry }) => {
    const place = ['repositories', key];
    const { model, price } = common.agent;
    const agent = own
      ? { ...common.agent, model: own.model, price: own.price ?? (own.model === model ? price : undefined) }
      : common.agent;
    if (own) checkRunnable('agent', agent, context, place);
    return {
      ...entry,
      ...(own &&
        own.model !== model && {
          ownModels: { agent: own.model, router: writtenRouter.model ? undefined : own.model },
        }),
      policy: withKnownForges(
        entry.policy,
        { forges, path: [...place, 'policy'], isOverride: true },
        context,
      ),
      agent,
      // A router that has no model of its own follows the agent's, so that the code goes to no other provider.
      router:
        own && !writtenRouter.model
          ? resolveRouter(agent, { ...writtenRouter, price: undefined }, context)
          : common.router,
    };
  });
  return {
    policy: buildFilePolicy(policy, overrides),
    repositories: overrides.map(({ policy: _, ...rest }) => rest),
  };
}

/** A file with a policy alone, as `steward policy show` prints it. It has no forge, so its overrides name theirs. */
export const policyFileSchema: z.ZodType<FilePolicy> = withWritten(
  section({ policy: policySection, repositories: z.unknown().optional() }),
  (read, whole, context) => {
    const listed = Object.fromEntries(forgeNames.map((forge) => [forge, ['*/*']]));
    const schema = section({ policy: policySection });
    return buildFilePolicy(
      read.policy,
      readOverrides(whole, { listed, inherited: ['policy'], schema }, context),
    );
  },
);
