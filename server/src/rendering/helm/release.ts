import { placeholder } from '../../manifests/placeholders';

/** Helm needs some namespace to render into. This one is found again in the output, and is short so that none cuts it. */
export const STAND_IN_NAMESPACE = 'jobnet0ns';

export const CHART_FILE = 'Chart.yaml';

/** What `helm template` is asked for. Paths are absolute. */
export interface Release {
  /** The folder of the chart. */
  readonly chart: string;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly values: readonly string[];
}

export type HelmResult = { readonly output: string } | HelmFailure;

export interface HelmFailure {
  /** A clause, such as `helm is not on PATH`. */
  readonly failure: string;
  /** What to do about it, where that is not to correct the chart. */
  readonly remedy?: 'install-helm' | 'build-dependencies' | 'trust-workspace';
}

/** Equal for releases that Helm would render alike. */
export function releaseKey({ chart, name, namespace, values }: Release): string {
  return JSON.stringify([chart, name, namespace, values]);
}

/** Until the configuration names it, the namespace is a placeholder that the objects of the release share. */
export function namespaceOf({ name, namespace }: Release): string {
  return namespace ?? placeholder(`${name}-namespace`);
}
