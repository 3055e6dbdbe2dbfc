import { Labels, makeAddedLabels, readLabels } from '../kubernetes/labels';
import { matches, type Selector } from '../kubernetes/selector';
import { and, isSameText, type Truth } from '../kubernetes/truth';
import type { Problem } from '../kubernetes/validation';
import type { Doubt } from '../manifests/doubt';
import { ANY, isLiteral } from '../manifests/placeholders';
import type { Resource } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import { ACCOUNT_NAME, testCondition, type Holder } from '../policy/condition';
import type { NamespaceScope, PodQuery, Policy } from '../policy/policy';
import { compareText } from '../util/collections';
import { AdmissionIndex } from './admission/admission-index';
import type { Admission } from './admission/needs';
import { getAccountName, isPodGroup, type PodGroup, type Pods } from './endpoints';
import type { Flow } from './flows';
import type { Gap } from './gaps';
import type { Scheduler } from './incremental';
import type { RequestPolicy } from './mesh';
import { Objects } from './objects';
import type { Settings } from './platform';
import { PodIndex } from './pod-index';
import type { Selection, ServiceSelection } from './selections';
import { byResource, SelectorIndex } from './selector-index';
import type { Service } from './services';
import { Table } from './table';

/** What one resource puts into a cluster, and what it needs there. */
export interface Prediction extends Admission {
  readonly pods?: readonly PodGroup[];
  /** The resource's pods form a batch or ML job, which JobNet offers to protect. */
  readonly isJob?: boolean;
  readonly services?: readonly Service[];
  readonly policies?: readonly Policy[];
  /** The resource's pod selectors, other than those of its policies. */
  readonly selections?: readonly Selection[];
  /** The selector of a built-in workload, which has to match its own template. */
  readonly ownSelector?: Selector;
  readonly serviceSelection?: ServiceSelection;
  readonly requestPolicy?: RequestPolicy;
  /** Set if the resource may create pods that cannot be predicted. */
  readonly gap?: Gap;
  /** What is unknown about the resource, and leaves a flow or a pod unchecked. */
  readonly doubts?: readonly Doubt[];
  readonly problems?: readonly Problem[];
  /**
   * Why the resource would not run as things stand. It is predicted as if it did, and its blocked flows are only notes.
   */
  readonly dormant?: Dormancy | undefined;
  /** Lists the resource's flows. It is called once the pods and Services of every resource are known. */
  readonly flows?: (model: Model) => Iterable<Flow>;
}

export interface Dormancy {
  /** The text that asks for a feature. */
  readonly at: Span;
  /** The text that shows the feature to be off. */
  readonly evidence: Span;
  /** Why the resource would not run, as a full sentence. */
  readonly reason: string;
}

/** A resource with everything that follows from it. */
export interface Subject {
  readonly resource: Resource;
  readonly prediction: Prediction;
}

const EVERYWHERE = '';
const OPERATORS = 'operators';

/** What one environment would hold once its operators have run, with the indexes to ask about it. */
export class Model {
  readonly objects: Objects;
  readonly admission: AdmissionIndex;
  /** The policies of any kind that select some pods, or may. Alternatives that are equally near are all included. */
  readonly listPoliciesOn: (pods: Pods) => readonly Policy[];
  private readonly pods: PodIndex;
  private readonly policies: SelectorIndex<Policy>;
  private readonly allPolicies: Table<Policy>;
  private readonly services: SelectorIndex<Service>;
  private readonly servicesByName: Table<Service>;
  private readonly published: SelectorIndex<Service>;
  private readonly subjects: Table<Subject, Resource>;
  private readonly flows: Table<Flow, Resource>;
  private readonly gaps: Table<Gap>;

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
    this.allPolicies = new Table<Policy>(scheduler, byResource);
    this.services = new SelectorIndex(scheduler);
    this.servicesByName = new Table<Service>(scheduler, byResource);
    this.published = new SelectorIndex(scheduler);
    this.subjects = new Table<Subject, Resource>(scheduler, byResource);
    this.flows = new Table<Flow, Resource>(scheduler, byResource);
    this.gaps = new Table(scheduler, (a, b) => compareText(a.at.file.path, b.at.file.path));
    this.listPoliciesOn = scheduler.memoise((pods) => this.findPoliciesOn(pods));
  }

  add(subject: Subject): void {
    const { pods = [], policies = [], services = [], gap } = subject.prediction;
    if (pods.length > 0) this.subjects.put(subject.resource, subject);
    for (const group of pods) this.pods.add(group);
    for (const policy of policies) {
      const { scope, podSelector } = policy.subject;
      this.policies.add(typeof scope === 'string' && isLiteral(scope) ? scope : EVERYWHERE, podSelector, policy);
      this.allPolicies.put(EVERYWHERE, policy);
    }
    for (const service of services) {
      this.servicesByName.put(`${service.namespace}/${service.name}`, service);
      this.servicesByName.put(service.namespace, service);
      this.servicesByName.put(EVERYWHERE, service);
      if (service.selector) this.services.add(service.namespace, service.selector, service);
      if (service.selector && service.publication) this.published.add(service.namespace, service.selector, service);
    }
    this.admission.add(subject.prediction);
    if (gap) this.addGap(gap);
  }

  addGap(gap: Gap): void {
    this.gaps.put(gap.possibleOperator ? OPERATORS : EVERYWHERE, gap);
  }

  addFlow(flow: Flow): void {
    const from = isPodGroup(flow.from) ? flow.from.resource : undefined;
    const to = isPodGroup(flow.to) ? flow.to.resource : undefined;
    if (from !== undefined) this.flows.put(from, flow);
    if (to !== undefined && to !== from) this.flows.put(to, flow);
  }

  /** The flows that start or end at the pods of a resource, whoever needs them. */
  listFlowsAt(resource: Resource): Flow[] {
    return [...this.flows.get(resource)];
  }

  /** The prediction for a resource. Undefined unless the resource has pods. */
  findPrediction(resource: Resource): Prediction | undefined {
    return this.subjects.get(resource)[0]?.prediction;
  }

  listPods(resource: Resource): readonly PodGroup[] {
    return this.findPrediction(resource)?.pods ?? [];
  }

  listAllPods(): PodGroup[] {
    return [...this.pods.listCandidates(undefined, [])];
  }

  listPodsIn(namespace: string): PodGroup[] {
    return this.pods.listCandidates(namespace, []).filter((group) => group.namespace === namespace);
  }

  /** The namespaces that hold pods. Only for the editor: a task that asked would not be rerun when they change. */
  listPodNamespaces(): string[] {
    return this.pods.listNamespaces();
  }

  /** The groups that a selection matches or may match. With no scope, it looks in every namespace. */
  selectPods(query: PodQuery): PodGroup[] {
    return this.listCandidatesFor(query).filter((group) => this.reaches(query, group));
  }

  /** Whether a query selects any wanted group. It stops at the first, which matters when a selector takes thousands. */
  selectsSome(query: PodQuery, isWanted: (group: PodGroup) => boolean = () => true): boolean {
    return this.listCandidatesFor(query).some((group) => this.reaches(query, group) && isWanted(group));
  }

  /** As `selectsSome`, without the templates that only match if a job with just the right name is made from them. */
  evidentlySelectsSome(query: PodQuery, isWanted: (group: PodGroup) => boolean = () => true): boolean {
    const byLabels = { resource: query.resource, podSelector: query.podSelector };
    return this.selectsSome(
      query,
      (group) => (!group.hypothetical || this.selects(byLabels, group) === 'yes') && isWanted(group),
    );
  }

  selects(query: PodQuery, pods: Pods): Truth {
    const { resource, podSelector, scope } = query;
    const byLabels = podSelector ? matches(podSelector, pods.labels) : 'yes';
    if (byLabels === 'no') return byLabels;
    const byPlace = scope === undefined ? byLabels : and(byLabels, this.inScope(scope, pods, resource));
    return byPlace === 'no' ? byPlace : and(byPlace, this.meetsCondition(query, pods));
  }

  inScope(scope: NamespaceScope, pods: Pods, from: Resource): Truth {
    if (typeof scope === 'string') return isSameText(scope, pods.namespace);
    return scope.requirements.length === 0 ? 'yes' : matches(scope, this.getLabels('namespace', pods, from));
  }

  meetsCondition({ condition, resource }: PodQuery, pods: Pods): Truth {
    return condition ? testCondition(condition, (holder) => this.getLabels(holder, pods, resource)) : 'yes';
  }

  listPodsLosingLabel(key: string): readonly PodGroup[] {
    return this.pods.listGroupsLosingLabel(key);
  }

  governs({ subject, doubt }: Policy, pods: Pods): Truth {
    if (pods.hostNetwork && subject.skipsHostNetwork) return 'no';
    return and(this.selects(subject, pods), doubt ? 'unknown' : 'yes');
  }

  /** Every policy of the environment. A task that asks is rerun whenever any policy is edited. */
  listAllPolicies(): readonly Policy[] {
    return this.allPolicies.get(EVERYWHERE);
  }

  listPoliciesIn(namespace: string): readonly Policy[] {
    return this.policies.listInNamespace(namespace);
  }

  service(from: Resource, namespace: string, name: string): Service | undefined {
    return this.servicesByName
      .get(`${namespace}/${name}`)
      .find(({ resource }) => this.objects.areTogether(from, resource));
  }

  /** The Services of a namespace, or of all, with all their alternatives. */
  listAllServices(namespace = EVERYWHERE): readonly Service[] {
    return this.servicesByName.get(namespace);
  }

  /** The Services that share a cluster with `from`, in some namespaces or, if those are undefined, in all. */
  listServicesIn(namespaces: readonly string[] | undefined, from: Resource): Service[] {
    return (namespaces ?? [EVERYWHERE])
      .flatMap((namespace) => this.servicesByName.get(namespace))
      .filter(({ resource }) => this.objects.areTogether(from, resource));
  }

  /**
   * The Services that may select a group. `onlyPublished` saves time, since every job has some that are not published.
   */
  listServices(group: PodGroup, { onlyPublished = false } = {}): Service[] {
    return (onlyPublished ? this.published : this.services)
      .listCandidates(group)
      .filter(({ selector }) => selector && matches(selector, group.labels) !== 'no')
      .filter(({ resource }) => this.objects.areTogether(resource, group.resource));
  }

  /** The groups behind a Service. Those that could only match through labels that are not known are left out. */
  listBackends({ resource, selector, namespace }: Service): PodGroup[] {
    if (!selector) return [];
    return this.selectPods({ resource, podSelector: selector, scope: namespace }).filter(
      (group) => group.namespace === namespace && selector.requirements.every(({ key }) => group.labels.get(key)),
    );
  }

  /** The workloads whose image is a template, and that may be an operator. */
  listPossibleOperators(): readonly Gap[] {
    return this.gaps.get(OPERATORS);
  }

  /** What the model lacks in a namespace, or in any. */
  listGapsIn(namespace: string | undefined): Gap[] {
    return this.gaps
      .get(EVERYWHERE)
      .filter((gap) => !namespace || !gap.namespace || isSameText(namespace, gap.namespace) !== 'no');
  }

  private listCandidatesFor({ podSelector, scope }: PodQuery): readonly PodGroup[] {
    return this.pods.listCandidates(typeof scope === 'string' ? scope : undefined, podSelector?.requirements ?? []);
  }

  private reaches(query: PodQuery, group: PodGroup): boolean {
    return this.selects(query, group) !== 'no' && this.objects.areTogether(query.resource, group.resource);
  }

  private findPoliciesOn(pods: Pods): Policy[] {
    const { resource, namespace } = pods;
    // A template or a stand-in that could be in any namespace is in none in particular.
    const isUnplaced = !isLiteral(namespace) && resource !== undefined && namespace !== ANY;
    const candidates = isUnplaced
      ? this.listAllPolicies()
      : this.policies.listCandidates(pods).concat(this.policies.listCandidates(pods, EVERYWHERE));
    return candidates.filter(
      (policy) =>
        this.governs(policy, pods) !== 'no' &&
        (namespace !== ANY || typeof policy.subject.scope !== 'string') &&
        (!resource || this.objects.areTogether(resource, policy.resource)),
    );
  }

  getLabels(holder: Holder, pods: Pods, from: Resource): Labels {
    if (holder === 'pod') return pods.labels;
    const asking = pods.resource ?? from;
    if (holder === 'namespace') return pods.namespaceLabels ?? this.objects.getNamespaceLabels(pods.namespace, asking);
    if (!isPodGroup(pods)) return pods.accountLabels ?? Labels.UNKNOWN;
    const { name } = getAccountName(pods);
    const account = this.objects.resolve(asking, 'ServiceAccount', pods.namespace, name);
    const written = account ? readLabels(account.root.get('metadata', 'labels')) : [];
    return (account ? Labels.NONE : Labels.UNKNOWN).with(
      written,
      makeAddedLabels('its name', { [ACCOUNT_NAME]: name }),
    );
  }
}
