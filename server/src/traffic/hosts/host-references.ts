/** Finds the hosts that a container is told to call. */
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { dropUnknown } from '../../manifests/unknown';
import { listVariables, readCommandLine } from '../../model/containers';
import type { Objects } from '../../model/objects';

export interface HostReference {
  readonly host: string;
  readonly scheme: string | undefined;
  readonly port: number | undefined;
  /** The name of the Service's port, which an SRV record gives. */
  readonly portName?: string | undefined;
  /** The text that names the host. */
  readonly field: Field;
}

export interface GivenText {
  readonly field: Field;
  readonly text: string;
  /** The name of the variable, flag or key that holds the text. */
  readonly setting: string;
  /** The port that another variable gives, as `DB_PORT` does for `DB_HOST`. */
  readonly portBeside?: () => number | undefined;
}

const ADDRESS =
  /(?<![\w./@$-])(?:([a-z][a-z0-9+]*):\/\/(?:[^\s/@]{1,200}@)?)?([a-z][a-z0-9.-]{0,252})(?::(\d{1,5}))?(?![\w-])/g;
/** An SRV record as Thanos and its kin write it: `dnssrv+_grpc._tcp.store.watch.svc`. */
const SRV_RECORD = /\bdnssrv(?:noa)?\+(?:https?:\/\/)?_([a-z\d-]+)\._tcp\.([a-z][a-z\d.-]{0,251}[a-z\d])/g;
/**
 * The port after a host whose end is filled in later, as in `db.$(NAMESPACE).svc:5432`, or the start of a later port.
 */
const LATER_PORT = /^(?:‹[^›]*›|[\w.$(){}-]){0,250}:(\d{1,5}|[‹$])/;
const NAMES_A_HOST = /(host|hostname|addr|address|url|uri|endpoint|server|service)s?$/i;
/**
 * Settings that only say what a Service or the program is called (`DD_SERVICE`), unlike `CART_SERVICE`, which is a
 * host.
 */
const NAMES_A_SERVICE = /^((dd|k|otel)_)?service$|(webhook|admission|publish)[_-]?service$/i;
/** These settings hold a name that the pod answers to, or avoids, rather than one that it calls. */
const NOT_CALLED =
  /no_proxy|allowed|advertise|(^|[_-])adv[_-]|listen|bind|origins?$|image$|(public|external)[_-]?(url|host)|(^|[_-])sans?$/i;
const IDENTIFIES =
  /(dns|common|server|subject[_-]?alt)[_-]?names?$|(cert|tls)[_-]?hosts?$|audiences?$|redirect|callback/i;
/** The hosts that these programs are given go into a certificate. */
const MAKES_CERTIFICATES = /certgen|\bopenssl req\b|\bcfssl\b|\bgen(erate)?-[\w-]{0,40}(cert|secret)/;

/** Clients that a script waits with, and that take the host and the port as separate words. */
const PROBE =
  /\b(?:nc(?: +-[a-z]*w *\d+| +-[a-z]+){0,4}|(?:pg_isready|psql|redis-cli|mysqladmin|mysql)\b[^\n;&|]{0,80}? -h) +([a-z][a-z\d.-]{0,252})(?: +(?:-[pP] +)?(\d{1,5}))?(?=$|[\s;])/g;

export function listHostReferences(container: Field, owner: Resource, objects: Objects): HostReference[] {
  const found = listTextsGivenTo(container, owner, objects).flatMap((given) =>
    listHostsInText(given).map((reference) => ({ ...reference, port: reference.port ?? given.portBeside?.() })),
  );
  found.push(...listProbedHosts(readCommandLine(container)));
  const words = found.length > 0 ? [container.get('image'), ...readCommandLine(container)] : [];
  const isForCertificate = words.some((word) => MAKES_CERTIFICATES.test(word.text() ?? ''));
  return isForCertificate ? found.filter(({ scheme }) => scheme !== undefined) : found;
}

function listProbedHosts(words: readonly Field[]): HostReference[] {
  if (words.length === 0) return [];
  const line = words.map((word) => word.text() ?? '').join(' ');
  return Array.from(line.matchAll(PROBE)).flatMap(([, host = '', port]) => {
    const field = words.find((word) => word.text()?.includes(host));
    return field ? { host, scheme: undefined, port: port === undefined ? undefined : Number(port), field } : [];
  });
}

/** The entries of a map whose keys are the names of settings. */
export function listTextsOfMap(map: Field): GivenText[] {
  return map.entries().map((field) => toGivenText(field, field.key));
}

export function toGivenText(field: Field, setting = ''): GivenText {
  return { field, text: field.text() ?? '', setting };
}

/** The values of a container's variables, and the words of its command line. */
export function listTextsGivenTo(container: Field, owner: Resource, objects: Objects): GivenText[] {
  const variables = listVariables(container, owner, objects);
  const fromVariables = variables.map(({ name, value }) => {
    const portBeside = (): number | undefined => {
      const wanted = `${name.replace(NAMES_A_HOST, '')}PORT`;
      return dropUnknown(variables.find((other) => other.name === wanted)?.value.integer());
    };
    return { field: value, text: value.text() ?? '', setting: name, portBeside };
  });
  return [...fromVariables, ...listTextsOfWords(readCommandLine(container))];
}

/** Arguments, each with the flag that it is the value of. */
export function listTextsOfWords(words: readonly Field[]): GivenText[] {
  return words.map((word, at) => {
    const [, flag, value] = /^--?([\w.-]+)=(.*)$/s.exec(word.text() ?? '') ?? [];
    const previousFlag = /^--?([\w.-]+)$/.exec(words[at - 1]?.text() ?? '')?.[1];
    return { field: word, text: value ?? word.text() ?? '', setting: flag ?? previousFlag ?? '' };
  });
}

export function namesHost(setting: string): boolean {
  return NAMES_A_HOST.test(setting) && !NAMES_A_SERVICE.test(setting);
}

/** Whether a host in a setting may be one that the pod calls. */
export function isCalled(setting: string): boolean {
  return !NOT_CALLED.test(setting) && !IDENTIFIES.test(setting);
}

/**
 * The hosts in a text. A bare word only counts when the name of its setting says so. Otherwise it needs a scheme, a
 * port or the `.svc` suffix, because many values happen to equal the name of a Service.
 */
export function listHostsInText({ field, text, setting }: GivenText): HostReference[] {
  const acceptsBare = namesHost(setting) && !/\s/.test(text);
  if (!acceptsBare && !/:[/\d]|\.svc\b/.test(text)) return [];
  if (!isCalled(setting)) return [];
  const addresses = Array.from(text.matchAll(ADDRESS)).flatMap(
    ({ 0: whole, 1: scheme, 2: name = '', 3: written, index }) => {
      const host = name.replace(/\.+$/, '');
      const [, port = written] = written === undefined ? (LATER_PORT.exec(text.slice(index + whole.length)) ?? []) : [];
      const isHost = acceptsBare || scheme !== undefined || written !== undefined || /\.svc(\.|$)/.test(host);
      if (!isHost) return [];
      // A port that is filled in later need not be the usual one of the scheme.
      if (port !== undefined && !/^\d/.test(port)) return [{ host, scheme: undefined, port: undefined, field }];
      return [{ host, scheme, port: port === undefined ? undefined : Number(port), field }];
    },
  );
  return text.includes('._tcp.') ? [...addresses, ...listRecordsIn(text, field)] : addresses;
}

function listRecordsIn(text: string, field: Field): HostReference[] {
  return Array.from(text.matchAll(SRV_RECORD), ([, portName, host = '']) => ({
    host,
    portName,
    scheme: undefined,
    port: undefined,
    field,
  }));
}
