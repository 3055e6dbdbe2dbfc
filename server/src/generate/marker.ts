/**
 * The annotation that marks a generated policy, as in `jobnet/generated: RayCluster.ray.io/demo egress=true`. It is a
 * stored format: words that a release does not know are passed over.
 */
import { generateSection, type Choices } from '../config/generate';
import type { Resource } from '../manifests/resource';
import type { Policy } from '../policy/policy';

export const MARKER = 'jobnet/generated';

export interface Marker {
  /** What the policy was generated for: `Kind.group/name`, `namespace` or `any/Kind`. */
  readonly target: string;
  /** The namespace of the target, if the policy is in another. */
  readonly namespace?: string | undefined;
  /** Tells apart several definitions of one target. */
  readonly variant?: string | undefined;
  /** The choices that the user made, which generating again repeats. */
  readonly choices: Choices;
}

export function printMarker({ target, namespace, variant, choices }: Marker): string {
  const { clients, monitoring, egress, internet, dialect, profile } = choices;
  const settings = Object.entries({ namespace, variant, clients, monitoring, egress, internet, dialect, profile });
  const words = settings.flatMap(([key, value]) => (value === undefined ? [] : `${key}=${String(value)}`));
  return [target, ...words].join(' ');
}

export function readMarker({ root }: Resource): Marker | undefined {
  const [target, ...words] = root.get('metadata', 'annotations', MARKER).text()?.trim().split(/\s+/) ?? [];
  if (target === undefined) return undefined;
  const settings = new Map(words.map((word) => [word.split('=', 1).join(), word.slice(word.indexOf('=') + 1)]));
  const choices = Object.entries(generateSection.shape).flatMap(([key, schema]) => {
    const text = settings.get(key);
    const { data } = schema.safeParse(text === 'true' || text === 'false' ? text === 'true' : text);
    return data === undefined ? [] : [[key, data] as const];
  });
  const [namespace, variant] = [settings.get('namespace'), settings.get('variant')];
  return { target, namespace, variant, choices: Object.fromEntries(choices) };
}

/** Whether a policy was generated for a target in a namespace, in any of its variants. */
export function isGeneratedFor({ resource }: Pick<Policy, 'resource'>, target: string, namespace: string): boolean {
  const marker = readMarker(resource);
  return marker?.target === target && (marker.namespace ?? resource.namespace) === namespace;
}
