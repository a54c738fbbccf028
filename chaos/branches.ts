import type { RepositoryView, TestForge } from '../test/support/forges.ts';
import { branchIn, type Finding } from './findings.ts';
import type { Story } from './story.ts';

/** Follows Steward's branches, and gives each a namesake in the next repository, which Steward must leave alone. */
export class Branches {
  readonly pushes = new Map<string, Set<string>>();
  readonly #repositories: readonly RepositoryView[];
  /** `commit` is unset while the branch is being made. */
  readonly #namesakes = new Map<string, { repository: RepositoryView; branch: string; commit?: string }>();

  constructor({ repositories }: TestForge) {
    this.#repositories = repositories;
  }

  notePushes() {
    for (const repository of this.#repositories) {
      for (const branch of repository.branches()) {
        const [key, head] = [branchIn(repository, branch), repository.head(branch)];
        if (head && branch !== 'main' && !this.#namesakes.has(key))
          this.pushes.set(key, new Set(this.pushes.get(key)).add(head));
      }
    }
  }

  async makeNamesakes(stories: readonly Story[]) {
    const all = this.#repositories;
    for (const story of all.length > 1 ? stories : []) {
      const repository = all[(all.indexOf(story.repository) + 1) % all.length];
      const branch = story.pulls[0]?.branch;
      if (!branch || this.#namesakes.has(branchIn(repository, branch))) continue;
      this.#namesakes.set(branchIn(repository, branch), { repository, branch });
      await repository.as('owner').createBranch(branch);
      this.#namesakes.set(branchIn(repository, branch), {
        repository,
        branch,
        commit: repository.head(branch),
      });
    }
  }

  findings(): Finding[] {
    return [...this.#namesakes]
      .filter(([, { repository, branch, commit }]) => repository.head(branch) !== commit)
      .map(([key]) => ({ kind: 'broken', what: `A person's branch was moved or deleted: ${key}` }));
  }
}
