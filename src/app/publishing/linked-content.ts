// A pushed commit must not point to what nobody can get.
import type { DeliveryRejection } from '../../domain/delivery.ts';
import type { LfsFile } from '../../domain/linked-content.ts';
import { code } from '../../domain/markdown.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Inspection } from '../../git/mirror.ts';
import { isPublic } from '../../runner/sandbox/host-list.ts';
import type { RepositoryContext } from '../context.ts';

const faultsNamed = 10;

export function newLfsFiles({ change }: Inspection): LfsFile[] {
  return change.commits.flatMap(({ lfs = [] }) => lfs);
}

/** It asks nothing for a change that has no LFS file and moves no submodule. */
export async function linkedContentRejection(
  repo: RepositoryContext,
  ticket: Ticket,
  inspection: Inspection,
): Promise<DeliveryRejection | undefined> {
  const files = newLfsFiles(inspection);
  if (files.length > 0 && ticket.line.fork) {
    const breach = 'Work on a fork is delivered as a patch, which cannot carry an LFS file.';
    return { kind: 'breach', breaches: [breach] };
  }
  const tip = inspection.change.commits.at(-1)?.commit;
  const { breaches = [], lacking = [] } =
    tip && files.length > 0 ? await repo.mirror.reviewLfs(tip, files) : {};
  if (breaches.length > 0)
    return { kind: 'breach', breaches: breaches.slice(0, faultsNamed).map(repo.redact) };
  const faults = [
    ...lacking.map(
      ({ path }) =>
        `${code(path)} is an LFS pointer whose content is neither in your clone nor at the forge. Commit the file itself in its place, and amend the commit that has the pointer.`,
    ),
    ...(await danglingSubmodules(repo, ticket, inspection)),
  ];
  return faults.length > 0
    ? { kind: 'unfit', faults: faults.slice(0, faultsNamed).map(repo.redact) }
    : undefined;
}

/** Of a submodule that the host cannot fetch at all, nothing is known. */
async function danglingSubmodules(
  { mirror }: RepositoryContext,
  { line }: Ticket,
  { movedSubmodules = [] }: Inspection,
): Promise<string[]> {
  async function exists(path: string, commit: string): Promise<boolean> {
    const { bundle } = await mirror.submodule(line, [{ path, commit }], { isPublic });
    return bundle?.destroy() !== undefined;
  }
  const faults: string[] = [];
  for (const { path, commit, before } of movedSubmodules.slice(0, faultsNamed)) {
    if ((await exists(path, commit)) || !(await exists(path, before))) continue;
    faults.push(
      `The submodule ${code(path)} points to ${commit}, which its own repository lacks. Steward pushes nothing there. Point it to a published commit.`,
    );
  }
  return faults;
}
