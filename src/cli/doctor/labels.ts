import type { ForgeTools } from '../../platforms/forge-tools.ts';
import { fitsLabel, sameLabel } from '../../policy/labels.ts';
import { type DoctorFinding, failure, ok } from './finding.ts';

const name = 'labels';

export async function* checkLabels(
  forge: Pick<ForgeTools, 'labels' | 'triggerLabel'>,
  patterns: readonly string[] = [],
): AsyncGenerator<DoctorFinding, void> {
  if (patterns.length === 0) return;
  try {
    const existing = (await forge.labels()).filter((label) => !sameLabel(label, forge.triggerLabel));
    const unmatched = patterns.filter(
      (pattern) => !pattern.startsWith('!') && !existing.some((label) => fitsLabel(pattern, label)),
    );
    if (unmatched.length === 0) yield ok(name, 'Each entry of policy.labels matches a label.');
    for (const pattern of unmatched) {
      const why = sameLabel(pattern, forge.triggerLabel)
        ? 'is the label that addresses Steward, which it never sets. Remove it.'
        : 'matches no label, and Steward creates none. Correct it, or create the label.';
      yield { name, state: 'warning', message: `${JSON.stringify(pattern)} in policy.labels ${why}` };
    }
  } catch (error) {
    yield failure(name, error);
  }
}
