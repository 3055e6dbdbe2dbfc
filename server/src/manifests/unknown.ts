import type { Doubt } from './doubt';
import type { Field } from './field';
import { describeResource, type Resource } from './resource';

/** A value that a template has yet to fill in. It may turn out to be anything, so it is not the default. */
export interface Unknown {
  /** The field that holds the template. */
  readonly templated: Field;
}

/** What reading a field gives: its value, undefined if it is absent or of another type, or the reason it is unknown. */
export type Read<T> = T | undefined | Unknown;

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

/** The doubts about those of some reads that are unknown. */
export function doubtsAbout(reads: readonly unknown[], resource: Resource): Doubt[] {
  return reads.filter(isUnknown).map((read) => doubtAbout(read, resource));
}

/** @param resource The one whose analysis needs the value, which another object may hold. */
export function doubtAbout({ templated }: Unknown, resource: Resource): Doubt {
  const value = templated.text() ?? '';
  return {
    cause: `${describeResource(resource)} depends on ${templated.path}, which a template has yet to fill in: ${value}.`,
    remedy: 'Write the value in the file, or check the rendered manifests.',
    at: templated.span,
  };
}
