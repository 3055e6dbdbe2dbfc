import type { Doubt } from './doubt';
import type { Unknown } from './field';
import { describeResource, type Resource } from './resource';

export function isUnknown(read: unknown): read is Unknown {
  return typeof read === 'object' && read !== null && 'templated' in read;
}

export function isKnown<T>(read: T | Unknown): read is T {
  return !isUnknown(read);
}

/** Takes an unknown value to be the one given, which should be the one that raises no false alarm. */
export function assumeIfUnknown<T, Assumed>(read: T | Unknown, assumed: Assumed): T | Assumed {
  return isUnknown(read) ? assumed : read;
}

/** Treats an unknown value as an absent one, for callers that conclude nothing from either. */
export function dropUnknown<T>(read: T | Unknown): T | undefined {
  return isUnknown(read) ? undefined : read;
}

/** A doubt for each of the reads that is unknown. */
export function doubtUnknowns(reads: readonly unknown[], resource: Resource): Doubt[] {
  return reads.filter(isUnknown).map((read) => doubtUnknown(read, resource));
}

/** The doubt about an unknown value that the analysis of `resource` needs. Another object may hold the value. */
export function doubtUnknown({ templated }: Unknown, resource: Resource): Doubt {
  const value = templated.text() ?? '';
  return {
    cause: `${describeResource(resource)} depends on ${templated.path}, which a template has yet to fill in: ${value}.`,
    remedy: 'Write the value in the file, or check the rendered manifests.',
    at: templated.span,
  };
}
