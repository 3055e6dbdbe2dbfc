/** What the workload of an operator says about how it was installed. */
import type { Field } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import { parseGoBoolean } from '../model/containers';

export type Version = readonly [major: number, minor: number, patch: number];

/** Parses a version. Undefined for a text that does not start with numbers, such as `latest`. */
export function parseVersion(text: string | undefined): Version | undefined {
  const [, major, minor, patch = 0] = /^v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(text ?? '') ?? [];
  return major === undefined ? undefined : [Number(major), Number(minor), Number(patch)];
}

export function findImageTag(container: Field): string | undefined {
  return /:([^:/@]+)(?:@.*)?$/.exec(container.get('image').text() ?? '')?.[1];
}

/** Whether a version is older than another. False when it is not known. */
export function isBefore(version: Version | undefined, other: Version): boolean {
  return version !== undefined && (version[0] - other[0] || version[1] - other[1] || version[2] - other[2]) < 0;
}

/** The container of a workload that runs an image, else its first. */
export function pickContainerRunning({ root }: Resource, image: RegExp): Field {
  const containers = root.get('spec', 'template', 'spec', 'containers');
  return containers.items().find((each) => image.test(each.get('image').text() ?? '')) ?? containers.get(0);
}

/**
 * Whether a command line turns a feature gate on or off. `--feature-gates` may be repeated, and the last value counts.
 */
export function readGate(words: readonly Field[], gate: string): boolean | undefined {
  const line = words.map((word) => word.text() ?? '').join(' ');
  return parseGoBoolean([...line.matchAll(new RegExp(`\\b${gate}=(\\w+)`, 'g'))].at(-1)?.[1] ?? '');
}

export function readAlphaGate(words: readonly Field[], gate: string): boolean | undefined {
  return readGate(words, gate) ?? readGate(words, 'AllAlpha');
}
