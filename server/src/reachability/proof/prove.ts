/** Proves a promise in one environment, a namespace at a time, or finds each way in which it is broken. */
import type { Ban } from '../../config/intent';
import type { PodGroup } from '../../model/endpoints';
import { computeBannedPorts, matchEnd, resolveEnds, type Ends } from '../../model/ends';
import { BASELINE_TIER, type Direction, type Policy } from '../../policy/policy';
import type { Steps } from '../../util/steps';
import { listGates } from '../evaluate';
import { Breaches, type Breach } from './breaches';
import { listTestsOfPeers, type LabelTest } from './label-tests';
import { decideGates, listOpenings, type Opening } from './openings';
import { listOutsiders } from './outsiders';
import { keepNamespaceTests, makeNamespaceSignature, NamespaceSketches, type Territory } from './places';
import { ROLES, type EndRole, type Search, type SketchPair } from './search';
import { sketchPods, type NamespaceSketch, type Sketch } from './sketch';

/** Once a doubt has failed the promise, this many more members of a class are tried for a sure witness. */
const MOST_RETRIES = 4;

/** For each end, whether no environment holds a namespace that it takes in. It is then only about new namespaces. */
export type Vacancies = Readonly<Record<EndRole, boolean>>;

export function* findBreaches(ban: Ban, territory: Territory, vacant: Vacancies): Steps<Breach[]> {
  const proof = new PromiseProof(ban, territory, vacant);
  for (const direction of ['ingress', 'egress'] as const) {
    for (const anchor of proof.listAnchors(direction)) {
      proof.judge(anchor, direction);
      yield;
    }
  }
  return proof.breaches.list();
}

/** The pods whose own policies are asked first. */
interface Anchor {
  readonly sketch: Sketch;
  /** The anchor's namespace is taken to have a default deny, so only what a cluster-wide rule lets through counts. */
  readonly isGuarded: boolean;
}

class PromiseProof {
  readonly breaches = new Breaches();
  private readonly ends: Ends;
  private readonly places: Readonly<Record<EndRole, NamespaceSketches>>;
  private readonly hostPods: readonly PodGroup[];
  /** For each caller, what its policies ask about a namespace, and for which answers they let nothing out. */
  private readonly exits = new Map<NamespaceSketch, { tests: readonly LabelTest[]; isShut: Map<string, boolean> }>();

  constructor(
    private readonly ban: Ban,
    private readonly territory: Territory,
    private readonly vacant: Vacancies,
  ) {
    const { model, held } = territory;
    this.ends = resolveEnds(ban, model.config);
    this.places = {
      from: new NamespaceSketches(this.ends.from, territory, 'new-namespace'),
      to: new NamespaceSketches(this.ends.to, territory, 'second-new-namespace'),
    };
    const names = new Set(held.map(({ name }) => name));
    this.hostPods = model.listAllPods().filter(({ hostNetwork, namespace }) => hostNetwork && names.has(namespace));
  }

  listAnchors(direction: Direction): Anchor[] {
    const { own, other } = ROLES[direction];
    // A call between two new namespaces is judged once, as it leaves.
    const isAllThereIs = this.vacant[own] && this.vacant[other] && (direction === 'egress' || !this.ends.from.pods);
    const foreign = this.places[own].listOthers([]).filter(({ home }) => !home);
    return [
      ...this.places[own].held.map((place) => ({ sketch: sketchPods(place), isGuarded: false })),
      ...this.listHostPods(own).map((sketch) => ({ sketch, isGuarded: false })),
      ...foreign.map((place) => ({ sketch: sketchPods(place), isGuarded: !isAllThereIs })),
    ];
  }

  judge({ sketch, isGuarded }: Anchor, direction: Direction): void {
    const { model } = this.territory;
    const { endpoint } = sketch;
    if (endpoint.kind === 'address' || (direction === 'egress' && !this.mayLeadOutside())) return;
    const search: Search = { model, ends: this.ends, ports: computeBannedPorts(this.ban), direction };
    const pairWith = (partner: Sketch): SketchPair =>
      direction === 'ingress' ? { from: partner, to: sketch } : { from: sketch, to: partner };
    for (const members of this.listClasses(sketch, model.listPoliciesOn(endpoint), direction)) {
      let openings: Opening[] | undefined;
      let retries = MOST_RETRIES;
      for (const partner of members) {
        const pair = pairWith(partner);
        const isSpared = isGuarded && !this.isNewTenantLeaving(pair);
        openings ??= this.listOpeningsAt(pair, search).filter((each) => !isSpared || outranksNamespace(each));
        openings = openings.filter((opening) => !this.breaches.isSettled(opening, sketch, direction));
        if (openings.length === 0 || retries === 0) break;
        if (direction === 'ingress' && this.isShutIn(pair, search)) continue;
        for (const opening of openings) this.breaches.search(search, pair, opening);
        if (openings.every((opening) => this.breaches.isInDoubt(opening, sketch, direction))) retries -= 1;
      }
    }
  }

  /** Whether a new namespace calls an outside address, from which only a cluster-wide policy can hold it back. */
  private isNewTenantLeaving({ from, to }: SketchPair): boolean {
    return !!this.ends.from.pods?.namespaceLabels && !!from.place?.mayTake && to.endpoint.kind === 'address';
  }

  /** Whether the far end takes in anything but namespaces that are judged by their own ingress. */
  private mayLeadOutside(): boolean {
    return !this.ends.to.pods?.namespaceLabels || this.vacant.to;
  }

  /** The other ends to try. The anchor's policies treat the members of one class alike. */
  private *listClasses(anchor: Sketch, policies: readonly Policy[], direction: Direction): Iterable<Iterable<Sketch>> {
    const { model } = this.territory;
    const { other } = ROLES[direction];
    const tests = keepNamespaceTests(listTestsOfPeers(policies, direction, model));
    const isOwn = (name: string): boolean => anchor.endpoint.kind === 'pods' && anchor.endpoint.namespace === name;
    const isLeftOut = (name: string): boolean => this.ban.acrossNamespaces === true && isOwn(name);
    if (direction === 'ingress') {
      for (const places of this.places.from.sortHeld(tests)) yield sketchEach(places, isLeftOut);
      for (const sketch of this.listHostPods('from'))
        if (sketch.endpoint.kind === 'pods' && !isLeftOut(sketch.endpoint.namespace)) yield [sketch];
    }
    for (const place of this.places[other].listOthers(tests)) {
      // The environment that holds a namespace judges the calls to it.
      if (!isLeftOut(place.name) && !(direction === 'egress' && place.home)) yield [sketchPods(place)];
    }
    for (const outsider of listOutsiders(this.ends[other], policies, direction, model)) yield [outsider];
  }

  /** The host-network pods of an end. They are beyond most policies, so only those in the files are tried. */
  private listHostPods(role: EndRole): Sketch[] {
    const { objects } = this.territory.model;
    return this.hostPods.flatMap((endpoint) =>
      matchEnd(this.ends[role], endpoint, objects) === 'yes' ? { endpoint } : [],
    );
  }

  private listOpeningsAt({ from, to }: SketchPair, { model, ports, direction }: Search): Opening[] {
    return listOpenings(decideGates(listGates(model, from.endpoint, to.endpoint, direction, to.host)), ports);
  }

  /**
   * Whether egress policies keep a caller from a namespace. Answers are cached, so that not every pair is evaluated.
   */
  private isShutIn(pair: SketchPair, search: Search): boolean {
    const [{ from, to }, { model }] = [pair, search];
    if (!from.place || !to.place || to.place.mayTake || from.endpoint.kind === 'address') return false;
    const exit = this.exits.get(from.place) ?? {
      tests: keepNamespaceTests(listTestsOfPeers(model.listPoliciesOn(from.endpoint), 'egress', model)),
      isShut: new Map<string, boolean>(),
    };
    this.exits.set(from.place, exit);
    const signature = makeNamespaceSignature(to.place, exit.tests);
    const isShut =
      exit.isShut.get(signature) ?? this.listOpeningsAt(pair, { ...search, direction: 'egress' }).length === 0;
    exit.isShut.set(signature, isShut);
    return isShut;
  }
}

function* sketchEach(places: Iterable<NamespaceSketch>, isLeftOut: (name: string) => boolean): Iterable<Sketch> {
  for (const place of places) if (!isLeftOut(place.name)) yield sketchPods(place);
}

function outranksNamespace({ policy }: Opening): boolean {
  return policy !== undefined && typeof policy.subject.scope !== 'string' && policy.tier.name !== BASELINE_TIER.name;
}
