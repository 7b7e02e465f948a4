/** How messages name one stage of a deployment. */
export function titleOf({ name, stage }: { readonly name: string; readonly stage: string }): string {
  return `${name} (stage ${stage})`;
}
