/** The IAM actions that a service's types need. Its folder has them in permissions.ts, for the reference and the tests. */
export interface Permissions {
  /** The prefix of the actions that are written without one, such as "ec2". */
  readonly prefix: string;
  /** By type. Actions are separated by white space. An apply needs those of a plan too. */
  readonly types: Readonly<Record<string, { readonly plan: string; readonly apply: string }>>;
  /** The calls that an action of another name allows, as `ListBucket` allows `HeadBucket`. */
  readonly allowedBy?: Readonly<Record<string, string>>;
}
