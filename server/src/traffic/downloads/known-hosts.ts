/** The hosts behind the kinds of download whose URLs name none. */
import { domainName } from '../../config/values';
import type { Demand } from '../../model/flows';
import { unique } from '../../util/collections';

interface KnownHosts {
  readonly source: RegExp;
  /** The host that a download calls first. */
  readonly host: string;
  /** The hosts that the download is redirected to for the files, of which any may do. */
  readonly stores: readonly string[];
  /** What a rule admits in place of the stores, where those come and go. */
  readonly storeDomains?: readonly string[];
}

const KNOWN_HOSTS: readonly KnownHosts[] = [
  {
    source: /^hf:/,
    host: 'huggingface.co',
    stores: ['cas-server.xethub', 'cas-bridge.xethub', 'us.aws.cdn', 'us.gcp.cdn', 'cdn-lfs-us-1', 'cdn-lfs-eu-1'].map(
      (name) => `${name}.hf.co`,
    ),
    storeDomains: ['*.hf.co', '*.*.hf.co', '*.*.*.hf.co'],
  },
  { source: /^pip$/, host: 'pypi.org', stores: ['files.pythonhosted.org'] },
  { source: /^gs:/, host: 'storage.googleapis.com', stores: [] },
];

export function findKnownHosts(source: string): KnownHosts | undefined {
  return KNOWN_HOSTS.find((each) => each.source.test(source));
}

/** All the names that a rule has to admit for a flow. Empty if the files do not show them. */
export function listDomainsOf({ host, alternatives = [] }: Pick<Demand, 'host' | 'alternatives'>): string[] {
  if (host === undefined) return [];
  const known = KNOWN_HOSTS.find((each) => each.host === host || each.stores.includes(host));
  if (known) return [known.host, ...(known.storeDomains ?? known.stores)];
  const names = [host, ...alternatives.flatMap((other) => other.host ?? [])].map((name) =>
    name
      .toLowerCase()
      .replace(/\.$/, '')
      // The region of a service of AWS may only be known at run time.
      .replace(/^([a-z]+)\.‹[^›]*›(?=\.amazonaws\.com$)/, '$1.*'),
  );
  const isName = (name: string): boolean => domainName.safeParse(name.replace('.*.', '.')).success;
  return names.every(isName) ? unique(names) : [];
}
