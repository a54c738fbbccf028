/** Who may ask for what. Logins, teams and bots are lower case, without `@`. */
export interface Policy {
  /** Logins, `team:org/slug` and `permission:level`. */
  readonly allow: readonly string[];
  /** In lower case, as their source's `botNames` gives them. */
  readonly bots: readonly string[];
  readonly mode: 'off' | 'observe' | 'auto';
  readonly wake: 'allowed' | 'anyone';
  readonly admission: Admission;
  readonly rules: readonly Rule[];
  /** Patterns for the branches, beside the default one, that a request may name as its base. Absent for the built-in list. */
  readonly bases?: readonly string[];
  /** Which work needs an approved plan, beside that whose request asks for one. Absent for `asked`, which is no other. */
  readonly planFirst?: 'inferred' | 'always';
  /** Patterns for the labels that a model may set. Absent for none. */
  readonly labels?: readonly string[];
  readonly limits: Limits;
  readonly merge: MergeRule;
}

export interface Admission {
  /** By scope. `issues`, `pullRequests` and `comments` are always present. */
  readonly messages: Readonly<Record<string, AdmissionRow>>;
  /** Failures on the default branch. */
  readonly ci: 'ignore' | 'inferred';
}

export interface AdmissionRow {
  readonly allowedUnaddressed: 'ignore' | 'inferred';
  readonly othersAddressed: 'ignore' | 'inferred' | 'explicit';
  readonly othersUnaddressed: 'ignore' | 'inferred';
}

export interface Rule {
  readonly id: string;
  readonly instruction: string;
  readonly enabled: boolean;
}

export interface Limits {
  /** As the operator listed them. `guardedPaths` adds what is always protected. */
  readonly protectedPaths: readonly string[];
  /** Patterns for the files whose lines do not count. Absent for the built-in list, which an upgrade may extend. */
  readonly generated?: readonly string[];
  readonly maxFiles: number;
  readonly maxLines: number;
}

export interface MergeRule {
  readonly auto: boolean;
  readonly approvals: number;
  readonly maxLines: number;
}

export const defaultAdmission: AdmissionRow = {
  allowedUnaddressed: 'inferred',
  othersAddressed: 'ignore',
  othersUnaddressed: 'ignore',
};
