/** What the ends under `flows` and `never` take in. */
import type { ConfiguredEnd, PlainConfiguredEnd } from '../config/ends';
import { readConfiguredPorts, type Ban, type DeclaredFlow } from '../config/intent';
import type { Config } from '../config/schema';
import { ALL_ADDRESSES, measureOverlap, parseCidrs, type Cidr } from '../kubernetes/cidr';
import { describeLabels, NAMESPACE_NAME_LABEL, type LabelMap, type Labels } from '../kubernetes/labels';
import { MAX_PORT, PortSet } from '../kubernetes/ports';
import { makeSelector } from '../kubernetes/selector';
import { and, not, some, type Truth } from '../kubernetes/truth';
import type { Field } from '../manifests/field';
import { allOf, anyOf, negateCondition, testCondition, type Condition, type Holder } from '../policy/condition';
import { formatList } from '../util/words';
import { holdsName } from './domains';
import type { Address, Endpoint, Pods } from './endpoints';
import type { Objects } from './objects';

/** An end with its destination looked up. */
export interface ResolvedEnd {
  /** Set if the end is for pods in particular. */
  readonly pods: Pick<PlainConfiguredEnd, 'namespace' | 'namespaceLabels' | 'labels'> | undefined;
  readonly isAnything: boolean;
  /** Holds for the pods that the end takes in, with those of `except` left out. */
  readonly condition: Condition;
  readonly ranges: readonly Cidr[];
  readonly domains: readonly string[];
  readonly except: readonly ResolvedEnd[];
}

export interface Ends {
  readonly from: ResolvedEnd;
  readonly to: ResolvedEnd;
}

const HTTPS = 443;

const RESOLVED = new WeakMap<Ban | DeclaredFlow, Ends>();

export function resolveEnds(entry: Ban | DeclaredFlow, config: Config): Ends {
  const { from, to, field } = entry;
  const ends = RESOLVED.get(entry) ?? {
    from: resolveEnd(from, field.get('from'), config),
    to: resolveEnd(to, field.get('to'), config),
  };
  RESOLVED.set(entry, ends);
  return ends;
}

export function computeDeclaredPorts({ ports, protocol, to: { destination } }: DeclaredFlow, config: Config): PortSet {
  const named = destination === undefined ? undefined : config.destinations?.[destination];
  return readConfiguredPorts(ports ?? named?.ports ?? [HTTPS], protocol);
}

export function computeBannedPorts({ ports, protocol }: Ban): PortSet {
  if (ports) return readConfiguredPorts(ports, protocol);
  return protocol ? PortSet.range(1, MAX_PORT, protocol) : PortSet.ALL;
}

/** Whether a configured end takes in an endpoint. `host` is the name by which an address is called. */
export function matchEnd(end: ResolvedEnd, endpoint: Endpoint, objects: Objects, host?: string): Truth {
  return endpoint.kind === 'pods' ? matchPods(end, endpoint, objects) : matchAddress(end, endpoint, host);
}

/** Names an end in a sentence, as in `pods with app=db in namespace "data"`. */
export function describeEnd({ destination, addresses, domains, except = [], ...pods }: ConfiguredEnd): string {
  const exceptions = except.length > 0 ? ` except ${formatList(except.map(describeEnd))}` : '';
  if (destination !== undefined) return `the destination "${destination}"${exceptions}`;
  const outside = addresses ?? domains;
  if (outside) return formatList(outside) + exceptions;
  const [labels, traits] = [describeLabels(pods.labels ?? {}), describeLabels(pods.namespaceLabels ?? {})];
  const home = pods.namespace === undefined ? traits && 'namespaces' : `namespace "${pods.namespace}"`;
  const parts = [labels && `with ${labels}`, home && `in ${home}`, traits && `with ${traits}`].filter(Boolean);
  return (isForPods(pods) ? ['pods', ...parts].join(' ') : 'anything') + exceptions;
}

function resolveEnd(written: ConfiguredEnd, field: Field, config: Config): ResolvedEnd {
  const { destination, except: exceptions = [] } = written;
  const end: PlainConfiguredEnd = destination === undefined ? written : (config.destinations?.[destination] ?? {});
  const { namespace, namespaceLabels = {}, labels = {}, addresses = [], domains = [] } = end;
  const isOutside = addresses.length + domains.length > 0;
  const isAnything = !isOutside && !isForPods(end);
  const except = exceptions.map((each, at) => resolveEnd(each, field.get('except', at), config));
  const require = (of: Holder, wanted: LabelMap): Condition[] =>
    makeSelector(wanted, field).requirements.map((requirement) => ({ test: 'label', of, requirement }));
  const parts = [
    ...require('namespace', { ...namespaceLabels, ...(namespace && { [NAMESPACE_NAME_LABEL]: namespace }) }),
    ...require('pod', labels),
    ...except.map(({ condition }) => negateCondition(condition)),
  ];
  return {
    pods: isOutside || isAnything ? undefined : end,
    isAnything,
    condition: isOutside ? anyOf([]) : allOf(parts),
    ranges: isAnything ? ALL_ADDRESSES : parseCidrs(addresses),
    domains,
    except,
  };
}

function isForPods({ namespace, namespaceLabels, labels }: PlainConfiguredEnd): boolean {
  return (namespace ?? namespaceLabels ?? labels) !== undefined;
}

function matchPods({ condition }: ResolvedEnd, pods: Pods, objects: Objects): Truth {
  return testCondition(condition, (holder): Labels => {
    if (holder === 'pod') return pods.labels;
    return pods.namespaceLabels ?? objects.getNamespaceLabels(pods.namespace, pods.resource);
  });
}

function matchAddress(end: ResolvedEnd, address: Address, host = address.domain): Truth {
  const isNamed = host !== undefined && end.domains.some((domain) => holdsName(domain, host));
  const own = end.isAnything || isNamed ? 'yes' : holdsRanges(end.ranges, address.ranges);
  return and(own, not(some(end.except, (each) => matchAddress(each, address, host))));
}

function holdsRanges(outer: readonly Cidr[], inner: readonly Cidr[]): Truth {
  const shares = inner.map((range) => outer.map((cidr) => measureOverlap({ cidr, except: [] }, range)));
  if (shares.flat().every((share) => share === 'none')) return 'no';
  return shares.every((each) => each.includes('all')) ? 'yes' : 'unknown';
}
