/** Finds every host that the manifests give to some pods, inside the cluster or not, and never its credentials. */
import { parseAddress } from '../../kubernetes/cidr';
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field } from '../../manifests/field';
import type { PodGroup } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { isCalled, listTextsGivenTo, namesHost, type GivenText, type HostReference } from './host-references';

export interface NamedHost extends HostReference {
  /** The address as written, without credentials. It may hold a secret further on, so it is never shown. */
  readonly location: string;
}

const HOST_AND_PORT = /^(\[[\da-f:.]+\]|[a-z\d][\w.-]{0,252})(?::(\d{1,5}))?(?=$|[/?#])/i;
const URL_START = /([a-z][a-z\d+]{0,30}):\/\//i;
const NO_HOST_SCHEMES = /^(file|local|unix|sqlite|docker|pvc|cache|env|model)$/;
const PUBLIC_NAME = /^([a-z\d-]+\.)+(com|net|org|internal|svc|cluster\.local)$/;
const NOT_A_PEER = /^(localhost|auto|local|none|true|false|0\.0\.0\.0|127\.[\d.]+|::1?|\d+)$/;
const HOLDS_A_SECRET = /pass|pwd|secret|token|key|credential|auth$/i;
const LISTS_HOSTS = /^h$|(broker|node|seed|proxy|prox[iy]e)s?$/i;
/** Fields of a spec that only Kubernetes reads, and the containers, which are read with their ConfigMaps. */
const NOT_FOR_THE_PROGRAM =
  /^(metadata|labels|annotations|(init)?containers|volumes|affinity|tolerations|topologySpreadConstraints|hostAliases|hostname|subdomain|dnsConfig|networkPolicy|serviceName|apiGroup|\w*ref|\w*selector|\w*service|\w*ingress\w*)$/i;

export function listNamedHosts({ containers, resource, identity }: PodGroup, objects: Objects): NamedHost[] {
  return [
    ...containers.flatMap((container) => listTextsGivenTo(container, resource, objects)),
    // An operator hands the texts of its spec to the job: an entrypoint, a runtime environment or Spark's settings.
    ...(identity.incidental ? [] : listTextsBelow(resource.root.get('spec'))),
  ].flatMap(listHostsIn);
}

/** Drops the user and password of a URL. A password may hold `@` and `/`, and a path may hold `@` too (`repo@v1`). */
export function withoutCredentials(url: string): string {
  const [, scheme = '', rest = ''] = /^([^:/]*:\/\/)?(.*)$/s.exec(url) ?? [];
  const parts = rest.split('@');
  const startsWithDomain = (text: string): boolean => /^[\w.-]+\.([a-z]{2,}|\d+\.\d+\.\d+)(:\d+)?([/?#]|$)/i.test(text);
  const [first = ''] = parts;
  const later = parts.slice(1).findLast(startsWithDomain);
  // A user with a dot in the name, and a password that starts with digits, look like a host and a port.
  const mayBeUser = later !== undefined && /^[^/]*:/.test(first);
  if (first.includes('/') && startsWithDomain(first) && !mayBeUser) return url;
  return scheme + (later ?? parts.at(-1) ?? '');
}

function listTextsBelow(field: Field, setting = '', isEmbedded = false): GivenText[] {
  const text = field.string();
  if (text !== undefined) {
    const inner = !isEmbedded && text.includes('\n') ? parseEmbeddedYaml(field) : undefined;
    return inner?.node?.kind === 'map' ? listTextsBelow(inner, setting, true) : [{ field, text, setting }];
  }
  const variable = field.get('value').exists ? field.get('name').text() : undefined;
  if (variable !== undefined) return listTextsBelow(field.get('value'), variable, isEmbedded);
  return [
    ...field.items().flatMap((item) => listTextsBelow(item, setting, isEmbedded)),
    ...field
      .entries()
      .filter(({ key }) => isEmbedded || !NOT_FOR_THE_PROGRAM.test(key))
      .flatMap((entry) => listTextsBelow(entry, entry.key, isEmbedded)),
  ];
}

/** The hosts in a text that may be a script. Each word has its own setting: the `name=` or the flag before it. */
function listHostsIn({ field, text, setting, portBeside }: GivenText): NamedHost[] {
  if (!isCalled(setting)) return [];
  const words = text
    .replace(/(^|\s)#.*/g, '')
    .replaceAll('`', ' ` ')
    .split(/[\s"']+/)
    .filter(Boolean);
  return words.flatMap((word, at) => {
    const [, assigned, value = word] = /^-{0,2}([\w.-]+)=(.*)$/s.exec(word) ?? [];
    const own = assigned ?? (words.length === 1 ? setting : getSettingAfter(words[at - 1] ?? ''));
    if (!isCalled(own)) return [];
    const found = URL_START.test(value)
      ? listHostsOfUrl(value)
      : HOLDS_A_SECRET.test(`${setting} ${own}`)
        ? []
        : listBareHosts(value, own);
    return found
      .filter(({ host }) => !NOT_A_PEER.test(host))
      .map((each) => ({ ...each, port: each.port ?? portBeside?.(), field }));
  });
}

/** The setting whose value would follow a word of a script, such as `host` after `--host`. */
function getSettingAfter(word: string): string {
  if (/^(curl|wget)$/.test(word)) return 'url';
  return /^--?([\w.-]+)$/.exec(word)?.[1] ?? /^([\w.-]+)[:=]$/.exec(word)?.[1] ?? '';
}

function listHostsOfUrl(word: string): Omit<NamedHost, 'field'>[] {
  return word.split(/[,;](?=[a-z][a-z\d+]{0,30}:\/\/)/i).flatMap((url) => {
    const start = URL_START.exec(url);
    const [written, index] = [start?.[1] ?? '', start?.index];
    const scheme = written.toLowerCase().replace(/^git\+/, '');
    const location = withoutCredentials(url.slice(index)).replace(/[;)}&|].*$/s, '');
    const [first = '', ...more] = location
      .slice(written.length + '://'.length)
      .split(/[/?#]/, 1)
      .join()
      .split(',');
    if (written === '' || NO_HOST_SCHEMES.test(scheme)) return [];
    return [first, ...more].flatMap((authority) => {
      const found = parseHost(authority);
      return found ? { ...found, scheme, location } : [];
    });
  });
}

/**
 * The hosts in a word with no scheme. One counts if its setting says so, if it has a port, or if it ends like a domain.
 */
function listBareHosts(word: string, setting: string): Omit<NamedHost, 'field'>[] {
  const isExpected = namesHost(setting) || LISTS_HOSTS.test(setting);
  const overSsh = /^git@([\w.-]+):/.exec(word)?.[1];
  const plain = overSsh === undefined ? withoutCredentials(word) : `${overSsh}:22`;
  return plain.split(/[,;]/).flatMap((location) => {
    const found = parseHost(location.replace(/^tcp\((.*?)\)/, '$1'));
    if (!found) return [];
    const { host, port = 0 } = found;
    const hasPort = port >= 20 && (parseAddress(host) !== undefined || /^[a-z]/.test(host));
    // A word with a path is more likely a label or an image, and one after an `@` a mail address.
    const isDomain = PUBLIC_NAME.test(host) && plain === word && !location.includes('/');
    const isName = /^[a-z][a-z\d.-]*$/.test(host) || parseAddress(host) !== undefined;
    return isName && (isExpected || hasPort || isDomain) ? { ...found, scheme: undefined, location } : [];
  });
}

function parseHost(text: string): Pick<HostReference, 'host' | 'port'> | undefined {
  if (parseAddress(text)) return { host: text, port: undefined };
  const [, name, port] = HOST_AND_PORT.exec(text) ?? [];
  const host = name?.toLowerCase().replace(/^\[|\]$|\.$/g, '');
  return host === undefined ? undefined : { host, port: port === undefined ? undefined : Number(port) };
}
