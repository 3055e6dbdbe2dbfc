import { matches, type Selector } from '../kubernetes/selector';
import { and, sameText, type Truth } from '../kubernetes/truth';
import { isLiteral } from '../manifests/placeholders';
import type { Resource } from '../manifests/resource';
import { compareText } from '../util/collections';
import { AdmissionIndex } from './admission/admission-index';
import { isPodGroup, type PodGroup, type Pods } from './endpoints';
import type { Flow } from './flows';
import type { Scheduler } from './incremental';
import { Table } from './table';
import { NamespaceGuesses } from './namespace-guesses';
import { Objects } from './objects';
import type { Settings } from './platform';
import { PodIndex } from './pod-index';
import type { Policy } from './policies/policy';
import type { Gap, Prediction, Subject } from './prediction';
import type { Scope, Selection } from './selections';
import { byResource, SelectorIndex } from './selector-index';
import type { Service } from './services';

const EVERYWHERE = '';

/** What one environment would hold once its operators have run, with the indexes to ask about it. */
export class Model {
  readonly objects: Objects;
  readonly admission: AdmissionIndex;
  readonly guesses = new NamespaceGuesses();
  private readonly pods: PodIndex;
  private readonly policies: SelectorIndex<Policy>;
  private readonly clusterPolicies: Table<Policy>;
  private readonly services: SelectorIndex<Service>;
  private readonly servicesByName: Table<Service>;
  private readonly subjects: Table<Subject, Resource>;
  private readonly flows: Table<Flow, Resource>;
  private readonly gaps: Table<Gap>;
  private readonly namespacedPoliciesOn: (pods: Pods) => readonly Policy[];

  constructor(
    scheduler: Scheduler,
    readonly config: Settings,
    /** Pods outside the workspace that a selector may rightly name: those of the platform and of known operators. */
    readonly wellKnownPods: readonly Pods[],
  ) {
    this.objects = new Objects(scheduler, config);
    this.admission = new AdmissionIndex(scheduler, this.objects);
    this.pods = new PodIndex(scheduler);
    this.policies = new SelectorIndex(scheduler);
    this.clusterPolicies = new Table<Policy>(scheduler, byResource);
    this.services = new SelectorIndex(scheduler);
    this.servicesByName = new Table<Service>(scheduler, byResource);
    this.subjects = new Table<Subject, Resource>(scheduler, byResource);
    this.flows = new Table<Flow, Resource>(scheduler, byResource);
    this.gaps = new Table(scheduler, (a, b) => compareText(a.at.file.path, b.at.file.path));
    this.namespacedPoliciesOn = scheduler.memoised((pods) => this.thoseOn(pods, this.policies.candidates(pods)));
  }

  add(subject: Subject): void {
    const { pods = [], policies = [], services = [], gap } = subject.prediction;
    if (pods.length > 0) this.subjects.put(subject.resource, subject);
    for (const group of pods) this.pods.add(group);
    for (const policy of policies) {
      if (policy.kind === 'cluster' || policy.namespace === undefined) this.clusterPolicies.put(EVERYWHERE, policy);
      else this.policies.add(policy.namespace, policy.podSelector, policy);
    }
    for (const service of services) {
      this.servicesByName.put(`${service.namespace}/${service.name}`, service);
      this.servicesByName.put(service.namespace, service);
      this.servicesByName.put(EVERYWHERE, service);
      if (service.selector) this.services.add(service.namespace, service.selector, service);
    }
    this.admission.add(subject.prediction);
    if (gap) this.addGap(gap);
  }

  addGap(gap: Gap): void {
    this.gaps.put(EVERYWHERE, gap);
  }

  addFlow(flow: Flow): void {
    const [from, to] = [flow.from, flow.to].map((end) => (isPodGroup(end) ? end.resource : undefined));
    if (from !== undefined) this.flows.put(from, flow);
    if (to !== undefined && to !== from) this.flows.put(to, flow);
  }

  /** The flows that start or end at the pods of a resource, whoever needs them. */
  flowsAt(resource: Resource): Flow[] {
    return [...this.flows.get(resource)];
  }

  /** Only for resources that have pods. */
  predictionOf(resource: Resource): Prediction | undefined {
    return this.subjects.get(resource)[0]?.prediction;
  }

  podsOf(resource: Resource): readonly PodGroup[] {
    return this.predictionOf(resource)?.pods ?? [];
  }

  allPods(): PodGroup[] {
    return [...this.pods.candidates(undefined, [])];
  }

  /** The namespaces that hold pods. For the editor: a task that asked would not be rerun when they change. */
  podNamespaces(): string[] {
    return this.pods.namespaces();
  }

  /** The groups that a selection matches or may match. With no scope, it looks in every namespace. */
  podsSelected(query: PodQuery): PodGroup[] {
    return this.candidatesFor(query).filter((group) => this.reaches(query, group));
  }

  /** Stops at the first, which matters when a selector takes thousands. */
  selectsSome(query: PodQuery, isWanted: (group: PodGroup) => boolean = () => true): boolean {
    return this.candidatesFor(query).some((group) => this.reaches(query, group) && isWanted(group));
  }

  /** Leaves out the templates that only match if a job with just the right name is made from them. */
  evidentlySelectsSome(query: PodQuery, isWanted: (group: PodGroup) => boolean = () => true): boolean {
    const byLabels = { resource: query.resource, podSelector: query.podSelector };
    return this.selectsSome(
      query,
      (group) => (!group.hypothetical || this.selects(byLabels, group) === 'yes') && isWanted(group),
    );
  }

  selects({ resource, podSelector, scope }: PodQuery, pods: Pods): Truth {
    const byLabels = podSelector ? matches(podSelector, pods.labels) : 'yes';
    return byLabels === 'no' || scope === undefined ? byLabels : and(byLabels, this.inScope(scope, pods, resource));
  }

  inScope(scope: Scope, pods: Pods, from: Resource): Truth {
    if (typeof scope === 'string') return this.guesses.settle(sameText(scope, pods.namespace));
    if (scope.requirements.length === 0) return 'yes';
    const truth = matches(
      scope,
      pods.namespaceLabels ?? this.objects.namespaceLabels(pods.namespace, pods.resource ?? from),
    );
    return isLiteral(pods.namespace) ? truth : this.guesses.settle(truth);
  }

  podsLosingLabel(key: string): readonly PodGroup[] {
    return this.pods.losing(key);
  }

  /** The policies that select these pods or may, of any kind. Alternatives that are equally near are all there. */
  policiesOn(pods: Pods): readonly Policy[] {
    const own = this.namespacedPoliciesOn(pods);
    const clusterWide = this.clusterPolicies.get(EVERYWHERE);
    return clusterWide.length === 0 ? own : own.concat(this.thoseOn(pods, clusterWide));
  }

  /** Whether a policy that is cluster-wide or in the pods' namespace selects them. */
  governs(policy: Policy, pods: Pods): Truth {
    if (policy.kind !== 'cluster') return matches(policy.podSelector, pods.labels);
    const { podSelector, namespaceSelector: scope } = policy.subject;
    if (pods.hostNetwork) return 'no';
    return scope ? this.selects({ resource: policy.resource, podSelector, scope }, pods) : 'unknown';
  }

  policiesIn(namespace: string): readonly Policy[] {
    return this.policies.inNamespace(namespace);
  }

  service(from: Resource, namespace: string, name: string): Service | undefined {
    return this.servicesByName
      .get(`${namespace}/${name}`)
      .find(({ resource }) => this.objects.together(from, resource));
  }

  /** @param namespaces Undefined for all of them. */
  servicesIn(namespaces: readonly string[] | undefined, from: Resource): Service[] {
    return (namespaces ?? [EVERYWHERE])
      .flatMap((namespace) => this.servicesByName.get(namespace))
      .filter(({ resource }) => this.objects.together(from, resource));
  }

  servicesOf(group: PodGroup): Service[] {
    return this.services
      .candidates(group)
      .filter(({ selector }) => selector && matches(selector, group.labels) !== 'no')
      .filter(({ resource }) => this.objects.together(resource, group.resource));
  }

  /** The groups behind a Service. Those that could only match through labels that are not known are left out. */
  backendsOf({ resource, selector, namespace }: Service): PodGroup[] {
    if (!selector) return [];
    return this.podsSelected({ resource, podSelector: selector, scope: namespace }).filter(
      (group) => group.namespace === namespace && selector.requirements.every(({ key }) => group.labels.get(key)),
    );
  }

  /** What the model lacks in a namespace, or in any. */
  gapsIn(namespace: string | undefined): Gap[] {
    return this.gaps
      .get(EVERYWHERE)
      .filter((gap) => !namespace || !gap.namespace || sameText(namespace, gap.namespace) !== 'no');
  }

  private candidatesFor({ podSelector, scope }: PodQuery): readonly PodGroup[] {
    return this.pods.candidates(typeof scope === 'string' ? scope : undefined, podSelector?.requirements ?? []);
  }

  private reaches(query: PodQuery, group: PodGroup): boolean {
    return this.selects(query, group) !== 'no' && this.objects.together(query.resource, group.resource);
  }

  private thoseOn(pods: Pods, policies: readonly Policy[]): Policy[] {
    const { resource } = pods;
    return policies.filter(
      (policy) =>
        this.governs(policy, pods) !== 'no' && (!resource || this.objects.together(resource, policy.resource)),
    );
  }
}

export interface PodQuery extends Pick<Selection, 'resource'> {
  readonly podSelector?: Selector | undefined;
  readonly scope?: Scope | undefined;
}
