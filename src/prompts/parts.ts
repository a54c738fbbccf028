import { readFileSync } from 'node:fs';
import type { Overrides } from './facts.ts';

const shipped = [
  'router',
  'ticket-decisions',
  'assessment',
  'triage',
  'oversight',
  'worker',
  'follow-ups',
  'recovery',
] as const;
const teamSections = ['communication', 'scope', 'delivery'] as const;

export const partNames = [...shipped, ...teamSections] as const;
export type PartName = (typeof partNames)[number];

/** Those that a router reads, and that `steward eval` can therefore try. */
export const routerPartNames: readonly PartName[] = [
  'router',
  'ticket-decisions',
  'assessment',
  'triage',
  'oversight',
  'communication',
  'scope',
];

// Read once, so that an upgrade on disk cannot change the words under a running service.
const defaults = new Map<PartName, string>(
  shipped.map((name) => [name, readFileSync(new URL(`../../prompts/${name}.md`, import.meta.url), 'utf8')]),
);

export function isPartName(name: string): name is PartName {
  return partNames.some((known) => known === name);
}

/** The override or the default. A team section has no default. */
export function partText(overrides: Overrides, name: PartName): string {
  return overrides[name] ?? defaults.get(name) ?? '';
}

/** A part as a model reads it, whatever editor saved it. */
export function part(overrides: Overrides, name: PartName): string {
  return partText(overrides, name).replace(/\r\n?/g, '\n').trim();
}

export function teamSection(overrides: Overrides, name: (typeof teamSections)[number]): string {
  const text = part(overrides, name);
  return text && `## This team's guidance on ${name}\n\n${text}`;
}
