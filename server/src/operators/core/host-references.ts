/** Finds the hosts that a container is told to call. */
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { commandLineOf, variablesOf } from '../../model/containers';
import type { Objects } from '../../model/objects';

export interface HostReference {
  readonly host: string;
  readonly scheme: string | undefined;
  readonly port: number | undefined;
  /** The text that names it. */
  readonly field: Field;
}

const ADDRESS =
  /(?<![\w./@$-])(?:([a-z][a-z0-9+]*):\/\/(?:[^\s/@]{1,200}@)?)?([a-z][a-z0-9.-]{0,252})(?::(\d{1,5}))?(?![\w-])/g;
const NAMES_A_HOST = /(host|hostname|addr|address|url|uri|endpoint|server|service)s?$/i;
/** `CART_SERVICE` says where the cart is. `--service` and `DD_SERVICE` say what a Service or the program is called. */
const NAMES_A_SERVICE = /^((dd|k|otel)_)?service$|(webhook|admission|publish)[_-]?service$/i;
/** These settings hold a name that the pod answers to, or avoids, rather than one that it calls. */
const NOT_CALLED =
  /no_proxy|allowed|advertise|listen|bind|origins?$|image$|(public|external)[_-]?(url|host)|(^|[_-])sans?$/i;
const IDENTIFIES =
  /(dns|common|server|subject[_-]?alt)[_-]?names?$|(cert|tls)[_-]?hosts?$|audiences?$|redirect|callback/i;
/** The hosts that these programs are given go into a certificate. */
const MAKES_CERTIFICATES = /certgen|\bopenssl req\b|\bcfssl\b|\bgen(erate)?-[\w-]{0,40}(cert|secret)/;

export function hostReferencesOf(container: Field, owner: Resource, objects: Objects): HostReference[] {
  const variables = variablesOf(container, owner, objects);
  const fromVariables = variables.flatMap(({ name, value }) => {
    const portBeside = (): number | undefined => {
      const wanted = `${name.replace(NAMES_A_HOST, '')}PORT`;
      return variables.find((other) => other.name === wanted)?.value.integer();
    };
    return hostsIn(value, value.text() ?? '', name).map((found) => ({ ...found, port: found.port ?? portBeside() }));
  });
  const words = commandLineOf(container);
  const fromWords = words.flatMap((word, at) => {
    const [, flag, value] = /^--?([\w.-]+)=(.*)$/s.exec(word.text() ?? '') ?? [];
    const previousFlag = /^--?([\w.-]+)$/.exec(words[at - 1]?.text() ?? '')?.[1];
    return hostsIn(word, value ?? word.text() ?? '', flag ?? previousFlag ?? '');
  });
  const found = [...fromVariables, ...fromWords];
  const isForCertificate =
    found.length > 0 && [container.get('image'), ...words].some((word) => MAKES_CERTIFICATES.test(word.text() ?? ''));
  return isForCertificate ? found.filter(({ scheme }) => scheme !== undefined) : found;
}

/**
 * A bare word is only taken for a host when the name of its setting says so. Otherwise it needs a scheme, a port or
 * the `.svc` suffix, because many values happen to equal the name of a Service.
 */
function hostsIn(field: Field, text: string, setting: string): HostReference[] {
  const acceptsBare = NAMES_A_HOST.test(setting) && !NAMES_A_SERVICE.test(setting) && !/\s/.test(text);
  if (!acceptsBare && !/:[/\d]|\.svc\b/.test(text)) return [];
  if (NOT_CALLED.test(setting) || IDENTIFIES.test(setting)) return [];
  return Array.from(text.matchAll(ADDRESS)).flatMap(([, scheme, name = '', port]) => {
    const host = name.replace(/\.+$/, '');
    const isHost = acceptsBare || scheme !== undefined || port !== undefined || /\.svc(\.|$)/.test(host);
    return isHost ? [{ host, scheme, port: port === undefined ? undefined : Number(port), field }] : [];
  });
}
