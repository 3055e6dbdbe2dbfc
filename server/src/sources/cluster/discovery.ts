import type { Api } from './api';

/** How a cluster serves the objects of a kind. */
export interface Served {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly isNamespaced: boolean;
}

/** A kind is `unavailable` when its group is there and does not answer, as when an aggregated server is down. */
export type Discovered = Served | 'missing' | 'unavailable';

interface GroupList {
  readonly groups?: readonly { name: string; versions: readonly { groupVersion: string }[] }[];
}

interface ResourceList {
  readonly resources?: readonly { name: string; kind: string; namespaced: boolean }[];
}

/**
 * Finds which kinds a cluster has. Listing a kind cannot tell, since a missing one is forbidden before it is not found.
 */
export class Discovery {
  private readonly lists = new Map<string, Promise<ResourceList | undefined>>();

  private constructor(
    private readonly api: Api,
    /** The API versions of each group, the preferred one first. */
    private readonly groups: ReadonlyMap<string, readonly string[]>,
  ) {}

  static async of(api: Api): Promise<Discovery> {
    const { status, body } = await api.get('/apis');
    const { groups } = body as GroupList;
    if (!groups) throw new Error(`${api.context.server} did not list its APIs (HTTP ${status}). Check the login`);
    const versions = groups.map(({ name, versions }) => [name, versions.map((each) => each.groupVersion)] as const);
    return new Discovery(api, new Map([['', ['v1']], ...versions]));
  }

  /** Finds how the cluster serves a type, as `getType` gives it. */
  async find(type: string, wantedVersion?: string): Promise<Discovered> {
    const { kind, group } = splitType(type);
    for (const apiVersion of this.groups.get(group) ?? []) {
      if (wantedVersion !== undefined && apiVersion !== wantedVersion) continue;
      const list = await this.findResources(apiVersion);
      if (!list) return 'unavailable';
      const found = list.resources?.find((each) => each.kind === kind && !each.name.includes('/'));
      if (found) return { apiVersion, kind, plural: found.name, isNamespaced: found.namespaced };
    }
    return 'missing';
  }

  private findResources(apiVersion: string): Promise<ResourceList | undefined> {
    const list =
      this.lists.get(apiVersion) ??
      this.api
        .get(getApiRoot(apiVersion))
        .then(({ status, body }) => (status === 200 ? (body as ResourceList) : undefined));
    this.lists.set(apiVersion, list);
    return list;
  }
}

export function getCollectionPath({ apiVersion, plural, isNamespaced }: Served, namespace: string): string {
  return `${getApiRoot(apiVersion)}${isNamespaced ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
}

function getApiRoot(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function splitType(type: string): { kind: string; group: string } {
  const [kind = '', ...group] = type.split('.');
  return { kind, group: group.join('.') };
}
