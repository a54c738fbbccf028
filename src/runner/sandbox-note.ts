import type { CommandAccess } from './workspace/access.ts';

/** What the worker would otherwise have to find out by trying. Nothing, where there is nothing to use. */
export function describeSandbox(access: CommandAccess, prepare: string): string | undefined {
  const registries = new Set(access.registries?.map((registry) => new URL(registry).host));
  const list = (label: string, items: Iterable<string>): string[] => {
    const names = [...items].map((item) => `\`${item}\``);
    return names.length > 0 ? [`${label}: ${names.join(', ')}.`] : [];
  };
  const facts = [
    ...list('Package registries, which you can download from but not publish to', registries),
    ...list('Other hosts that you can reach', access.hosts),
    ...list('Variables that the team has set for your commands', Object.keys(access.variables ?? {})),
  ];
  const prepared = prepare && [
    'This command has readied your clone and your home, as the branch stood then. Run it again only when the dependencies change:',
    prepare.replace(/^/gm, '    '),
  ];
  return [...(prepared || []), facts.map((fact) => `- ${fact}`).join('\n')].join('\n\n').trim() || undefined;
}
