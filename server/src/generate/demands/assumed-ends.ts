/**
 * Where a rule takes an end to be, when the files do not say. A written policy may put an operator or the API server
 * anywhere, but a rule that JobNet writes for "anywhere" would admit every tenant, or the whole internet.
 */
import type { PortSet } from '../../kubernetes/ports';
import { isLiteral } from '../../manifests/placeholders';
import type { Endpoint, Installation, Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { makeAddress } from '../../model/platform';
import { formatList } from '../../util/words';

export type PlacingModel = Pick<Model, 'config' | 'objects' | 'wellKnownPods'>;

export interface AssumedEnds {
  readonly ends: readonly Endpoint[];
  readonly ports: PortSet;
  /** What was assumed and which setting settles it, as sentences. */
  readonly assumption?: string | undefined;
}

/** The ends that a rule on `subject` admits for `other`, port by port. */
export function assumeEnds(other: Endpoint, ports: PortSet, subject: Pods, model: PlacingModel): AssumedEnds[] {
  if (other.kind === 'address') {
    if (!other.usual) return [{ ends: [other], ports }];
    const { ranges, anywhereOn, assumption } = other.usual;
    const narrowed = ports.subtract(anywhereOn);
    return [
      { ends: ranges.map((range) => makeAddress(other.id, [range])), ports: narrowed, assumption },
      { ends: [other], ports: ports.subtract(narrowed) },
    ].filter((part) => !part.ports.isEmpty);
  }
  const installation = findUnplacedInstallation(other, subject, model);
  if (!installation) return [{ ends: [other], ports }];
  const { namespaces } = installation;
  const ends = (namespaces.length > 0 ? namespaces : [subject.namespace]).map((namespace) => ({ ...other, namespace }));
  return [{ ends, ports, assumption: describeInstallation(installation, model) }];
}

/**
 * The installation of an operator whose namespace is not known: a stand-in, or a chart that is not the subject's own.
 */
export function findUnplacedInstallation(pods: Pods, subject: Pods, model: PlacingModel): Installation | undefined {
  const { namespace, resource, installation } = pods;
  if (isLiteral(namespace) || !resource) return isLiteral(namespace) ? undefined : installation;
  if (namespace === subject.namespace) return undefined;
  const usual = model.wellKnownPods
    .flatMap((each) => each.installation ?? [])
    .find(({ system }) => model.objects.listOperators(system, resource).includes(resource));
  const configured = usual && model.config.peers?.operators?.[usual.system]?.namespace;
  return usual && configured !== undefined ? { ...usual, namespaces: [configured] } : usual;
}

function describeInstallation(
  { system, name, namespaces }: Installation,
  { config }: PlacingModel,
): string | undefined {
  if (config.peers?.operators?.[system]?.namespace !== undefined) return undefined;
  const quoted = namespaces.map((namespace) => `"${namespace}"`);
  const place =
    quoted.length > 0
      ? `namespace ${formatList(quoted, 'or', 5)}, where it is usually installed`
      : 'the same namespace';
  return `${name} is taken to run in ${place}. If it runs elsewhere, set peers.operators.${system}.namespace in .jobnet.yaml.`;
}
