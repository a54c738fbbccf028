import { z } from 'zod';
import { created, ok } from '../http/answer.ts';
import type { Routes } from '../http/call.ts';
import { page } from '../http/lists.ts';
import { nextId } from '../state/records.ts';
import { rulesOn } from '../state/rules.ts';

const methods = z.array(z.enum(['merge', 'squash', 'rebase']));

const newRuleset = z.object({
  name: z.string(),
  enforcement: z.enum(['disabled', 'active', 'evaluate']),
  conditions: z.object({ ref_name: z.object({ include: z.array(z.string()) }) }),
  rules: z.array(
    z.object({
      type: z.string(),
      parameters: z.looseObject({ allowed_merge_methods: methods.optional() }).optional(),
    }),
  ),
});

/** Only the rules on how a pull request is merged are enforced. */
export const ruleRoutes: Routes = {
  'POST /repos/{owner}/{repo}/rulesets': (call) => {
    call.require('admin');
    const { name, enforcement, conditions, rules } = call.input('Ruleset', newRuleset);
    const id = nextId();
    if (enforcement === 'active')
      call.repository.rulesets.push({ id, refs: conditions.ref_name.include, rules });
    return created({ id, name, enforcement, source: call.repository.fullName });
  },

  'GET /repos/{owner}/{repo}/rules/branches/{branch}': (call) =>
    page(call, rulesOn(call.repository, call.params.branch), (rule) => rule),

  /** The older kind of protection, which the list of a branch's rules leaves out. */
  'PUT /repos/{owner}/{repo}/branches/{branch}/protection': (call) => {
    const [{ repository }, { branch }] = [call, call.params];
    call.require('admin');
    const protection = z.object({ required_linear_history: z.boolean().default(false) });
    const enabled = call.input('Protection', protection).required_linear_history;
    repository.linearBranches[enabled ? 'add' : 'delete'](branch);
    return ok({ url: call.incoming.url.href, required_linear_history: { enabled } });
  },
};
