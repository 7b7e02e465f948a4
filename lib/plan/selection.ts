/** What a plan is asked to do. */
export interface Selection {
  /** Plans the deletion of all that is selected. */
  readonly destroy?: boolean;
  /** Globs. A target includes its dependencies. */
  readonly target?: readonly string[];
  /** Globs. An exclusion includes its dependents, and none of them is read. */
  readonly exclude?: readonly string[];
  /** Addresses to replace although nothing forces it. */
  readonly replace?: readonly string[];
  /** Globs for each thing that the operator asks of resource types, by its name, such as "rollback". */
  readonly requests?: Readonly<Record<string, readonly string[]>>;
}
