import pMap from 'p-map';
import { isNamespaceName, type Interest } from '../../analysis/cluster-interest';
import type { LiveObject, Snapshot, Unread } from '../../analysis/live/snapshot';
import { trimObject } from '../../analysis/live/trim';
import { describeLabels, toLabelMap } from '../../kubernetes/labels';
import { splitApiVersion } from '../../manifests/resource';
import { DNS_SERVERS, NODE_LOCAL_DNS } from '../../model/platform';
import { listSystemsFor } from '../../operators/systems';
import { findPolicyKind, listAliases, LIVE_TYPES } from '../../policy/dialects';
import type { ServedName } from '../../policy/syntax';
import { groupBy, unique, uniqueBy } from '../../util/collections';
import { formatList } from '../../util/words';
import { FEW_AT_ONCE, withApi, type Api, type ApiOptions } from './api';
import type { Context } from './contexts';
import { Discovery, getCollectionPath, splitType, type Discovered, type Served } from './discovery';

/** All the types that JobNet ever lists in a cluster. */
const TYPES = [
  'Namespace',
  'Pod',
  'Service',
  ...LIVE_TYPES,
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
  ...listSystemsFor({}).flatMap(({ liveTypes = [] }) => liveTypes),
];

const PODS: Served = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', isNamespaced: true };
const NOT_FINISHED = { fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' };
const API_SERVER_SLICE = '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes';

interface Listing extends Unread {
  /** The objects that were listed. Undefined if the request failed, and then `failure` says why. */
  readonly objects?: readonly LiveObject[];
  readonly failure?: string;
}

interface EndpointSlice {
  readonly endpoints?: readonly { addresses: readonly string[] }[] | null;
  readonly ports?: readonly { port?: number }[] | null;
}

export function readCluster(interest: Interest, options: ApiOptions): Promise<Snapshot> {
  return withApi(options, async (api) => {
    const discovery = await Discovery.of(api);
    const namespaces = interest.namespaces.length > 0 ? interest.namespaces : [api.context.namespace];
    const wanted = (await findAll(TYPES, discovery)).flatMap(({ type, served }) => {
      if (served === 'missing') return [];
      const places = served !== 'unavailable' && served.isNamespaced ? namespaces.filter(isNamespaceName) : [''];
      return places.map((namespace) => ({ type, served, namespace }));
    });
    const listings = await pMap(
      wanted,
      async ({ type, served, namespace }): Promise<Listing> => {
        const result =
          served === 'unavailable' ? { failure: 'not available' } : await listObjects(api, served, namespace);
        return { type, namespace, ...result };
      },
      FEW_AT_ONCE,
    );
    const unread = listings.filter((listing) => !listing.objects && !isReadElsewhere(listing, listings));
    const named = unread.some(({ type }) => type === 'Namespace') ? await listNamespacesByName(api, namespaces) : [];
    const [apiServer, dnsPods] = await Promise.all([readApiServer(api), readDnsPods(api)]);
    const missing = (await findAll(interest.types, discovery)).flatMap(({ type, served }) =>
      served === 'missing' ? type : [],
    );
    const moreDns = (dnsPods ?? []).filter(({ metadata }) => !namespaces.includes(metadata.namespace ?? ''));
    const hidden = [...(apiServer ? [] : ["the API server's endpoints"]), ...(dnsPods ? [] : ['the DNS pods'])];
    return {
      context: api.context.name,
      namespaces,
      objects: [...dropAliases(listings.flatMap(({ objects = [] }) => objects)), ...named, ...moreDns],
      apiServer,
      dnsPods,
      unread: unread.map(({ type, namespace }) => ({ type, namespace })),
      notes: [...listNotesOnContext(api.context), ...listNotesOn(unread, hidden, missing)],
    };
  });
}

/** Whether another API group, which serves the same objects, gave the list. */
function isReadElsewhere({ type, namespace }: Unread, listings: readonly Listing[]): boolean {
  const types = listAliases({ ...splitType(type), name: '' }).map(({ kind, group }) => `${kind}.${group}`);
  // A group that does not answer fails once for all namespaces.
  const others = listings.filter(
    (other) => other.type !== type && types.includes(other.type) && ['', other.namespace].includes(namespace),
  );
  return others.length > 0 && others.every(({ objects }) => objects);
}

/** Keeps one of the copies of an object that several API groups serve. */
function dropAliases(objects: readonly LiveObject[]): LiveObject[] {
  const nameOf = ({
    apiVersion,
    kind,
    metadata: { name, namespace },
  }: LiveObject): ServedName & { namespace?: string } => ({
    group: splitApiVersion(apiVersion)[0],
    kind,
    name,
    namespace,
  });
  const present = new Set(objects.map((object) => JSON.stringify(nameOf(object))));
  return objects.filter((object) => {
    const own = nameOf(object);
    // Within one group, two names are two objects.
    const preferred = listAliases(own).find((alias) => present.has(JSON.stringify(alias)));
    return !preferred || preferred.group === own.group;
  });
}

function findAll(types: readonly string[], discovery: Discovery): Promise<{ type: string; served: Discovered }[]> {
  return pMap(types, async (type) => ({ type, served: await discovery.find(type) }), FEW_AT_ONCE);
}

async function listObjects(
  api: Api,
  served: Served,
  namespace: string,
  query: Readonly<Record<string, string>> = {},
): Promise<Pick<Listing, 'objects' | 'failure'>> {
  const { apiVersion, kind } = served;
  const result = await api.list(
    getCollectionPath(served, namespace),
    { ...query, ...(kind === 'Pod' && NOT_FINISHED) },
    // The items of a built-in kind leave out their type.
    (item) => trimObject({ apiVersion, kind, ...(item as Omit<LiveObject, 'apiVersion' | 'kind'>) }),
  );
  if (Array.isArray(result)) return { objects: result };
  return { failure: result.status === 403 ? 'forbidden' : `HTTP ${result.status}` };
}

/** Reads Namespaces one by one, for an account whose Role grants its own Namespace, and so never the list. */
async function listNamespacesByName(api: Api, names: readonly string[]): Promise<LiveObject[]> {
  const replies = await pMap(
    names.filter(isNamespaceName),
    (name) => api.get(`/api/v1/namespaces/${name}`),
    FEW_AT_ONCE,
  );
  return replies.filter(({ status }) => status === 200).map(({ body }) => trimObject(body as LiveObject));
}

async function readApiServer(api: Api): Promise<Snapshot['apiServer']> {
  const { endpoints, ports } = (await api.get(API_SERVER_SLICE)).body as EndpointSlice;
  const addresses = endpoints?.flatMap((endpoint) => endpoint.addresses) ?? [];
  const numbers = ports?.flatMap(({ port }) => port ?? []) ?? [];
  return addresses.length > 0 && numbers.length > 0 ? { addresses, ports: numbers } : undefined;
}

async function readDnsPods(api: Api): Promise<LiveObject[] | undefined> {
  const places = DNS_SERVERS.map(({ endpoint }) =>
    endpoint.kind === 'pods'
      ? { namespace: endpoint.namespace, labels: toLabelMap(endpoint.labels.all.filter(({ optional }) => !optional)) }
      : NODE_LOCAL_DNS,
  );
  const results = await pMap(
    places,
    ({ namespace, labels }) => listObjects(api, PODS, namespace, { labelSelector: describeLabels(labels) }),
    FEW_AT_ONCE,
  );
  const pods = uniqueBy(
    results.flatMap(({ objects = [] }) => objects),
    ({ metadata }) => metadata.name,
  );
  return pods.length > 0 || results.every(({ objects }) => objects) ? pods : undefined;
}

/** A user who forgot to choose a context must learn which cluster was read. */
function listNotesOnContext({ fallback, server }: Context): string[] {
  return fallback === undefined ? [] : [`The kubeconfig selects no server, so JobNet used ${fallback}, at ${server}.`];
}

function listNotesOn(unread: readonly Listing[], hidden: readonly string[], missing: readonly string[]): string[] {
  const lists = Array.from(groupBy(unread, ({ type, failure = '' }) => `${type} ${failure}`).values(), (same) => {
    const [{ type, namespace, failure }] = same;
    const where = namespace && ` in ${formatList(same.map((each) => `"${each.namespace}"`))}`;
    return `the ${findPolicyKind(type)?.noun ?? splitType(type).kind} list${where}${failure === 'forbidden' ? '' : ` (${failure ?? ''})`}`;
  });
  const unknown = unique([...lists, ...hidden]);
  return [
    ...(unknown.length > 0
      ? [`This account could not read ${formatList(unknown, 'or', 20)}, so that stays unknown.`]
      : []),
    ...(missing.length > 0 ? [`The cluster has no CRD for ${formatList(missing, 'or', 8)}.`] : []),
  ];
}
