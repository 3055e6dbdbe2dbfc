import type { Config } from '../../config/schema';
import { Labels, makeAddedLabels, toLabelMap } from '../../kubernetes/labels';
import { Commented, type Value } from '../../manifests/edits/edit';
import { printBlock } from '../../manifests/edits/print';
import { readManifests } from '../../manifests/read';
import { splitApiVersion, type Resource } from '../../manifests/resource';
import { LIVE_PREFIX, type SourceFile } from '../../manifests/source-file';
import { DNS_SERVERS, NODE_LOCAL_DNS, type DnsServer, type Settings } from '../../model/platform';
import { VOLATILE_LABEL } from '../../operators/live-objects';
import { DIALECT_TYPES, findPolicyKind, STANDARD_TYPE } from '../../policy/dialects';
import { findController, listRunningOwners, type RunningGroup, type RunningOwner } from './running';
import type { LiveObject, Owner, Snapshot, Unread } from './snapshot';

/** The API group of what stands for a custom resource, so that no reference to the real one resolves to it. */
const STAND_IN_GROUP = 'running';

/** One document of a live cluster. */
export interface LiveEntry {
  readonly resource: Resource;
  /** The object that made this one, or whose pods it stands for. */
  readonly owner?: Owner | undefined;
  readonly running?: readonly RunningGroup[];
}

/** A snapshot as read-only documents, so that live objects have spans like any other. */
export class LiveCluster {
  readonly entries: readonly LiveEntry[];
  /** The cluster's DNS servers. Undefined unless their pods were found. */
  readonly dnsServers: readonly DnsServer[] | undefined;
  private readonly byPath: ReadonlyMap<string, LiveEntry>;

  /** @param aliases Other ids for running pod groups, by each group's own id. */
  constructor(
    readonly snapshot: Snapshot,
    private readonly aliases: ReadonlyMap<string, string> = new Map(),
  ) {
    const { objects, unread, dnsPods = [] } = snapshot;
    this.entries = [
      ...objects.filter(({ kind }) => kind !== 'Pod').flatMap((object) => this.listObjectEntries(object)),
      ...listRunningOwners(objects.filter(({ kind }) => kind === 'Pod')).flatMap((each) =>
        this.listRunningEntries(each),
      ),
      ...unread
        .filter((each) => each.namespace !== '' && !isOtherPolicy(each))
        .flatMap((each) => this.listUnreadEntries(each)),
    ];
    this.byPath = new Map(this.entries.map((entry) => [entry.resource.file.path, entry]));
    this.dnsServers = listDnsServersAmong(listRunningOwners(dnsPods));
  }

  findResourceAt(path: string): Resource | undefined {
    return this.byPath.get(path)?.resource;
  }

  /** Adds what the cluster shows about itself, where the configuration states nothing. */
  complete(config: Config): Settings {
    const apiServer = { ...this.snapshot.apiServer, ...config.cluster?.apiServer };
    const hiddenPolicies = this.snapshot.unread.filter(isOtherPolicy).flatMap(({ type, namespace }) => {
      const kind = findPolicyKind(type);
      return kind ? { kind, namespace } : [];
    });
    return { ...config, cluster: { ...config.cluster, apiServer }, runningDns: this.dnsServers, hiddenPolicies };
  }

  private listObjectEntries(object: LiveObject): LiveEntry[] {
    const heading = 'Environment values and bookkeeping are left out.';
    return this.read(object, object.kind, heading).map((resource) => ({ resource, owner: findController(object) }));
  }

  /**
   * The document for an owner's pods. Its first template is where a workload has it, so that operators are recognised.
   */
  private listRunningEntries({ owner, namespace, groups }: RunningOwner): LiveEntry[] {
    const templates = groups.map(({ labels, spec }) => ({ metadata: { labels }, spec }));
    const { apiVersion, kind, name } = owner;
    const document = {
      apiVersion,
      kind,
      metadata: { name, namespace },
      spec: { template: templates[0] },
      running: groups.map(({ id, role, count }, at) => ({
        id: this.aliases.get(id) ?? id,
        role,
        pods: count,
        template: at > 0 ? templates[at] : undefined,
      })),
    };
    return this.read(document, `pods/${kind}`, `This sums up the pods of a ${kind}, which itself was not read.`).map(
      (resource) => ({
        resource: { ...resource, namespace, group: resource.group === 'apps' ? 'apps' : STAND_IN_GROUP },
        owner,
        running: groups,
      }),
    );
  }

  private listUnreadEntries({ type, namespace }: Unread): LiveEntry[] {
    const document = { apiVersion: 'jobnet/v1', kind: 'Unread', metadata: { name: type, namespace }, unread: type };
    return this.read(document, 'unread', 'These objects could not be listed.').map((resource) => ({ resource }));
  }

  private read(object: LiveObject, folder: string, heading: string): readonly Resource[] {
    const { context } = this.snapshot;
    const { name, namespace = 'cluster-wide' } = object.metadata;
    const [group] = splitApiVersion(object.apiVersion);
    const qualified = group.includes('.') && !group.endsWith('.k8s.io') ? `${folder}.${group}` : folder;
    const file: SourceFile = {
      path: `${LIVE_PREFIX}${[encodeURIComponent(context), namespace, qualified, name].join('/')}.yaml`,
      text: `${printBlock(new Commented(`Read from a cluster. ${heading}`, object as Value))}\n`,
    };
    return readManifests(file, { defaultNamespace: 'default', provenance: 'cluster' }).resources;
  }
}

/**
 * Whether an unread list is of policies other than NetworkPolicy, which few accounts may list. To treat it as a policy
 * that could decide anything would leave most users with fewer findings than they have without a cluster.
 */
function isOtherPolicy({ type }: Unread): boolean {
  return type !== STANDARD_TYPE && DIALECT_TYPES.includes(type);
}

function listDnsServersAmong(owners: readonly RunningOwner[]): DnsServer[] | undefined {
  const carrying = (wanted: Readonly<Record<string, string>>, where: string): RunningGroup[] =>
    owners
      .flatMap(({ namespace, groups }) => (namespace === where ? groups : []))
      .filter(({ labels }) => Object.entries(wanted).every(([key, value]) => labels[key] === value));
  const found = DNS_SERVERS.flatMap((server): DnsServer[] => {
    const { endpoint } = server;
    if (endpoint.kind === 'address')
      return carrying(NODE_LOCAL_DNS.labels, NODE_LOCAL_DNS.namespace).length > 0 ? [server] : [];
    const naming = toLabelMap(endpoint.labels.all.filter(({ optional }) => !optional));
    return carrying(naming, endpoint.namespace).map(({ labels }) => {
      // No rule should rest on a label that the next upgrade changes.
      const real = makeAddedLabels('the cluster', labels).map((label) => ({
        ...label,
        optional: VOLATILE_LABEL.test(label.key),
      }));
      return { ...server, endpoint: { ...endpoint, labels: Labels.NONE.with(real) } };
    });
  });
  return found.length > 0 ? found : undefined;
}
