/** One address or host for each class that some policies and one end of a promise tell apart. */
import ipaddr from 'ipaddr.js';
import { ALL_ADDRESSES, includes, parseCidrs, type Cidr } from '../../kubernetes/cidr';
import { isLiteral } from '../../manifests/placeholders';
import { holdsName, METADATA_HOSTS, UNLISTED_HOST } from '../../model/domains';
import { matchEnd, type ResolvedEnd } from '../../model/ends';
import type { Model } from '../../model/model';
import { getApiServer, makeAddress, NODES } from '../../model/platform';
import { listRules, type Direction, type Peer, type Policy } from '../../policy/policy';
import { placeHost } from '../../traffic/downloads/destinations';
import { unique, uniqueBy } from '../../util/collections';
import type { Sketch } from './sketch';

/** Addresses that are reserved for documentation, so that they read as "any address". */
const EXAMPLES = parseCidrs(['192.0.2.1', '2001:db8::1']);
const SOME_LABEL = 'any';

export function listOutsiders(
  end: ResolvedEnd,
  policies: readonly Policy[],
  direction: Direction,
  model: Model,
): Sketch[] {
  if (end.pods) return [];
  const peers = policies
    .flatMap((policy) => listRules(policy, direction))
    .flatMap((rule) => rule.peers.flatMap(flattenPeer));
  // Where hosts are tried by their names, an address need not stand for them as well.
  const host = end.isAnything ? UNLISTED_HOST : undefined;
  const isExcepted = (pattern: string): boolean =>
    end.except.some(({ domains }) => domains.some((domain) => holdsName(domain, pattern)));
  const places = listPatterns(peers)
    .filter((pattern) => !isExcepted(pattern))
    .map((pattern) => placeHost(pattern, fillIn(pattern), model).ranges);
  const mayBeNamed = (single: Cidr): boolean => places.flat().some((range) => includes(range, single));
  const parties = peers.flatMap((peer) => (peer.kind === 'party' && end.isAnything ? peer.parties : []));
  return [
    ...listAddresses(end, peers, model).map((each) => ({
      endpoint: makeAddress(`ip:${each.text}`, [each]),
      host: mayBeNamed(each) ? host : UNLISTED_HOST,
    })),
    ...(direction === 'egress' ? unique([...listHosts(end, peers), ...listMetadataHosts(peers)]) : []).map((name) => ({
      endpoint: placeHost(`host:${name}`, name, model),
    })),
    ...[NODES, getApiServer(model.config)]
      .filter(({ party }) => party && parties.includes(party))
      .map((endpoint) => ({ endpoint, host })),
  ].filter(({ endpoint }) => {
    const truth = matchEnd(end, endpoint, model.objects);
    return truth === 'yes' || (truth === 'unknown' && end.isAnything);
  });
}

function flattenPeer(peer: Peer): Peer[] {
  return [peer, ...(peer.and ?? []).flatMap(flattenPeer)];
}

/** One address of each class in an end. Ranges are nested or apart, so a class is a range without those inside it. */
function listAddresses(end: ResolvedEnd, peers: readonly Peer[], { config }: Model): Cidr[] {
  if (end.ranges.length === 0) return [];
  const named = [
    ...[end, ...end.except].flatMap(({ ranges }) => ranges),
    ...peers.flatMap((peer) => (peer.kind === 'addresses' ? peer.blocks.flatMap((b) => [b.cidr, ...b.except]) : [])),
    ...parseCidrs(config.cluster?.apiServer?.addresses ?? []),
  ];
  const ranges = uniqueBy([...ALL_ADDRESSES, ...named], ({ family, first, last }) => [family, first, last].join());
  return ranges
    .filter((range) => end.ranges.some((own) => includes(own, range)))
    .flatMap(
      (range) =>
        pickAddress(
          range,
          ranges.filter((other) => other !== range && includes(range, other)),
        ) ?? [],
    );
}

function pickAddress(range: Cidr, holes: readonly Cidr[]): Cidr | undefined {
  const { family, first, last } = range;
  const examples = EXAMPLES.filter((example) => includes(range, example)).map((example) => example.first);
  const value = [...examples, first + 1n, first, ...holes.map((hole) => hole.last + 1n)].find(
    (each) => each <= last && !holes.some((hole) => hole.first <= each && each <= hole.last),
  );
  if (value === undefined) return undefined;
  const size = family === 'ipv4' ? 4 : 16;
  const bytes = Array.from({ length: size }, (_, at) => Number((value >> BigInt(8 * (size - 1 - at))) & 0xffn));
  return { text: ipaddr.fromByteArray(bytes).toString(), family, first: value, last: value };
}

function listHosts(end: ResolvedEnd, peers: readonly Peer[]): string[] {
  if (!end.isAnything && end.domains.length === 0) return [];
  const allowed = listPatterns(peers).filter(isLiteral);
  const crossed = end.domains.flatMap((domain) => allowed.map((pattern) => fillStars(domain, pattern)));
  return unique([...end.domains, ...allowed, ...crossed].map(fillIn));
}

/**
 * The metadata server's names that some peers admit. No rule for domains matches its address, but its name leads there.
 */
function listMetadataHosts(peers: readonly Peer[]): string[] {
  const patterns = peers.flatMap((peer) => (peer.kind === 'domains' ? peer.patterns : []));
  return METADATA_HOSTS.filter((host) => patterns.some(({ regex }) => regex.test(host)));
}

function listPatterns(peers: readonly Peer[]): string[] {
  return peers
    .flatMap((peer) => (peer.kind === 'domains' ? peer.patterns : []))
    .map(({ text }) => text.toLowerCase().replace(/\.$/, ''));
}

/** One name that a pattern takes in. A template could be any, as a single label can. */
function fillIn(pattern: string): string {
  return isLiteral(pattern) ? pattern.replace(/\*+/g, SOME_LABEL) : SOME_LABEL;
}

/** Takes the labels that a domain leaves open from a pattern, counting from the end. */
function fillStars(domain: string, pattern: string): string {
  const theirs = pattern.split('.');
  return domain
    .split('.')
    .map((label, at, { length }) => (label === '*' ? (theirs.at(at - length) ?? label) : label))
    .join('.');
}
