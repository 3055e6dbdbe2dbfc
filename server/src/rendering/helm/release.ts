import { placeholder } from '../../manifests/placeholders';

/** Helm needs some namespace to render into. This one is found again in the output, and is short so that none cuts it. */
export const STAND_IN_NAMESPACE = 'jobnet0ns';

/** The namespace of a release, for as long as the configuration does not name it. */
export const RELEASE_NAMESPACE = placeholder('release-namespace');

/** How a template spells it, in any block. */
export const RELEASE_NAMESPACE_ACTION = '{{ $.Release.Namespace }}';

/** What `helm template` is asked for. Paths are absolute. */
export interface Release {
  /** The folder of the chart. */
  readonly chart: string;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly values: readonly string[];
}

/** A failure is a clause, such as `helm is not on PATH`. */
export type HelmResult = { readonly output: string } | { readonly failure: string };
