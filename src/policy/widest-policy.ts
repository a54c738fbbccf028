import type { FilePolicy } from './file-policy.ts';
import { type AdmissionRow, defaultAdmission, type Policy } from './policy.ts';

const strengths = ['ignore', 'inferred', 'explicit'];
const modes = ['off', 'observe', 'auto'];

/**
 * Admits whatever any repository's policy would. It is the gate of a chat's message whose repository is not known yet,
 * and grants nothing: that repository's own gate is asked again.
 */
export function widestPolicy({ repositories = [], ...common }: FilePolicy): Policy {
  return repositories.map(({ policy }) => policy).reduce(wider, common);
}

function wider(a: Policy, b: Policy): Policy {
  const [ours, theirs] = [a.admission.messages, b.admission.messages];
  const rows = Object.keys({ ...ours, ...theirs }).map(
    (scope) => [scope, widerRow(ours[scope], theirs[scope])] as const,
  );
  return {
    ...a,
    allow: [...new Set([...a.allow, ...b.allow])],
    bots: [...new Set([...a.bots, ...b.bots])],
    mode: higher(modes, a.mode, b.mode),
    rules: a.rules.some(({ enabled }) => enabled) ? a.rules : b.rules,
    admission: { ...a.admission, messages: Object.fromEntries(rows) },
  };
}

function widerRow(a = defaultAdmission, b = defaultAdmission): AdmissionRow {
  return {
    allowedUnaddressed: higher(strengths, a.allowedUnaddressed, b.allowedUnaddressed),
    othersAddressed: higher(strengths, a.othersAddressed, b.othersAddressed),
    othersUnaddressed: higher(strengths, a.othersUnaddressed, b.othersUnaddressed),
  };
}

function higher<Level extends string>(order: readonly string[], a: Level, b: Level): Level {
  return order.indexOf(a) >= order.indexOf(b) ? a : b;
}
