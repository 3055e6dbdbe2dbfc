/** Finds the server and the user of a kubeconfig's context, and fills in what it leaves out as kubectl does. */
import { formatList } from '../../util/words';
import { findPodAccount, getDefaultServer, hasAmbientServer, type PodAccount } from './ambient';
import {
  BLANK_CLUSTER,
  BLANK_USER,
  loadKubeconfig,
  type ClusterEntry,
  type Kubeconfig,
  type UserEntry,
} from './kubeconfig';

export interface Context {
  readonly name: string;
  /** The server's address, without any credential that it holds. */
  readonly server: string;
  /** Where the server comes from if the kubeconfig names none, such as "the pod's account". */
  readonly fallback: string | undefined;
  readonly namespace: string;
  readonly isCurrent: boolean;
}

interface Entries {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

/** A context with the entries that it names. */
export interface ResolvedContext extends Entries {
  readonly context: Context;
  readonly address: URL;
  /** The network interface of a link-local IPv6 address, which a URL cannot hold. */
  readonly zone: string | undefined;
}

type ContextEntry = Kubeconfig['contexts'][number];

const ZONE = /%25([\w.-]+)(?=\])/;
const BLANK_CONTEXT: ContextEntry = { name: '(default)', context: { cluster: '', user: '', namespace: '' } };

/** The contexts that lead to a server. */
export function listContexts(): Context[] {
  const pod = findPodAccount();
  const config = loadWithCurrentContext(pod);
  return config.contexts.flatMap((entry) => {
    const resolved = resolveContext(entry, config, pod);
    return 'fault' in resolved ? [] : resolved.context;
  });
}

/** Resolves the named context, or else the current one. */
export function requireContext(name: string | undefined): ResolvedContext {
  const pod = findPodAccount();
  const config = loadWithCurrentContext(pod);
  const wanted = name ?? config['current-context'];
  const entry = config.contexts.find((each) => each.name === wanted);
  if (!entry) {
    const names = config.contexts.map((each) => `"${each.name}"`);
    const lack = wanted ? `no context named "${wanted}"` : 'no current context';
    throw new Error(`the kubeconfig has ${lack}${names.length > 0 ? `. Choose ${formatList(names, 'or', 20)}` : ''}`);
  }
  const resolved = resolveContext(entry, config, pod);
  if ('fault' in resolved) throw new Error(`the kubeconfig has ${resolved.fault} for the context "${wanted}"`);
  return resolved;
}

/** Parses a server's address. One with no scheme, such as `localhost:8001`, is plain HTTP. */
export function parseAddress(written: string): URL | undefined {
  const address = written.includes('://') ? written : `http://${written}`;
  return URL.canParse(address) ? new URL(address) : undefined;
}

/** Gives a kubeconfig with no current context a blank one, if the surroundings say where that leads. */
function loadWithCurrentContext(pod: PodAccount | undefined): Kubeconfig {
  const config = loadKubeconfig();
  if (config['current-context'] || !hasAmbientServer(pod)) return config;
  return { ...config, 'current-context': BLANK_CONTEXT.name, contexts: [...config.contexts, BLANK_CONTEXT] };
}

function resolveContext(
  { name, context }: ContextEntry,
  config: Kubeconfig,
  pod: PodAccount | undefined,
): ResolvedContext | { fault: string } {
  const namedCluster = config.clusters.find((each) => each.name === context.cluster)?.cluster;
  // kubectl takes its default server here too, which would pass another cluster off as the one that is named.
  if (context.cluster && !namedCluster) return { fault: `no cluster named "${context.cluster}"` };
  const written = {
    cluster: namedCluster ?? BLANK_CLUSTER,
    user: config.users.find((each) => each.name === context.user)?.user ?? BLANK_USER,
  };
  const { cluster, user, fallback } = fillInServer(written, pod);
  const address = parseAddress(cluster.server.replace(ZONE, ''));
  if (!address || !['http:', 'https:'].includes(address.protocol)) return { fault: 'no valid server' };
  return {
    context: {
      name,
      server: address.origin + address.pathname.replace(/\/+$/, ''),
      fallback,
      namespace: [context.namespace, pod?.namespace].find(Boolean) ?? 'default',
      isCurrent: name === config['current-context'],
    },
    address,
    zone: ZONE.exec(cluster.server)?.[1],
    cluster,
    user,
  };
}

function fillInServer({ cluster, user }: Entries, pod: PodAccount | undefined): Entries & Pick<Context, 'fallback'> {
  if (cluster.server) return { cluster, user, fallback: undefined };
  const { server, source } = getDefaultServer();
  // A pod's account replaces both entries, so it is only taken if nothing in them bears on the default server.
  const areEntriesUsed = parseAddress(server)?.protocol === 'https:' || cluster['proxy-url'] !== '' || user.as !== '';
  if (!pod || areEntriesUsed) return { cluster: { ...cluster, server }, user, fallback: source };
  return {
    cluster: { ...BLANK_CLUSTER, server: pod.server, 'certificate-authority': pod.authorityFile ?? '' },
    user: { ...BLANK_USER, tokenFile: pod.tokenFile },
    fallback: "the pod's account",
  };
}
