import { ENTRY_POINT_TYPES } from '../gitops';
import { validateCustom } from '../kubernetes/validation';
import { TypeChecker } from '../kubernetes/validation/type-meta';
import { doubtVersion } from '../kubernetes/validation/versions';
import type { Unknown } from '../manifests/field';
import { checkCount, LimitExceeded, LIMITS } from '../manifests/limits';
import { getType, type Resource } from '../manifests/resource';
import { doubtUnknowns } from '../manifests/unknown';
import type { PodGroup, Pods } from '../model/endpoints';
import type { Flow } from '../model/flows';
import type { Model, Prediction, Subject } from '../model/model';
import type { Objects } from '../model/objects';
import { PLATFORM_PODS } from '../model/platform';
import { createPodGroup, listUnknowns, type PodDraft } from '../model/pod-groups';
import { gather } from '../util/collections';
import { predictWebhookFlows } from './kubernetes/webhooks';
import { predictObserved } from './live-objects';
import { getUsualOperatorPods, runsOperator } from './operator-pods';
import type { Adapter, ServedApi, System } from './system';
import { predictWithHeader } from './unknown/headers';
import { predictSkipped, predictUnfamiliar, predictUnreadable } from './unknown/objects';
import { doubtOperator } from './unknown/operators';

/** Applies what the systems declare about their resources under `apis`. */
class CustomApis {
  private readonly apis: ReadonlyMap<string, ServedApi>;

  constructor(systems: readonly System[]) {
    this.apis = new Map(systems.flatMap(({ apis = {} }) => Object.entries(apis)));
  }

  /** Drops the namespace of a cluster-scoped object, as the API server does. */
  inScope(resource: Resource): Resource {
    const isMisplaced = resource.namespace !== '' && this.findApi(resource)?.isClusterScoped;
    return isMisplaced ? { ...resource, namespace: '' } : resource;
  }

  addProblems(resource: Resource, prediction: Prediction): Prediction {
    const api = this.findApi(resource);
    const found = api ? validateCustom(resource, api) : [];
    if (found.length === 0) return prediction;
    const { problems = [], doubts = [], pods } = prediction;
    const doubt = pods && api?.versions && doubtVersion(resource, api.versions);
    return { ...prediction, problems: [...found, ...problems], doubts: doubt ? [doubt, ...doubts] : doubts };
  }

  private findApi(resource: Resource): ServedApi | undefined {
    return this.apis.get(getType(resource)) ?? this.apis.get(resource.group);
  }
}

type Hook = 'expand' | 'uses' | 'declare' | 'admit' | 'admission' | 'predictPodFlows' | 'predictFlowsUnder' | 'carry';

/** Sends each resource to the system that knows it. */
export class Registry {
  readonly wellKnownPods: readonly Pods[];
  private readonly adapters: ReadonlyMap<string, Adapter>;
  private readonly types: TypeChecker;
  private readonly apis: CustomApis;
  /** For each hook, its implementations. Few systems have any one of them. */
  private readonly hooks: { readonly [Name in Hook]: readonly NonNullable<System[Name]>[] };

  constructor(private readonly systems: readonly System[]) {
    const all = <Name extends Hook>(name: Name): NonNullable<System[Name]>[] =>
      systems.flatMap((system) => system[name] ?? []);
    this.hooks = {
      expand: all('expand'),
      uses: all('uses'),
      declare: all('declare'),
      admit: all('admit'),
      admission: all('admission'),
      predictPodFlows: all('predictPodFlows'),
      predictFlowsUnder: all('predictFlowsUnder'),
      carry: all('carry'),
    };
    this.adapters = new Map(this.systems.flatMap(({ kinds }) => Object.entries(kinds)));
    this.apis = new CustomApis(systems);
    this.types = new TypeChecker([...this.adapters.keys(), ...ENTRY_POINT_TYPES]);
    this.wellKnownPods = [
      ...PLATFORM_PODS,
      ...this.systems.filter(({ operator }) => operator).map(getUsualOperatorPods),
    ];
  }

  /** The resource, followed by the objects that it wraps. */
  expand(written: Resource): Resource[] {
    const resource = this.apis.inScope(written);
    const all = [resource];
    if (resource.incomplete) return all;
    for (const expand of this.hooks.expand) for (const wrapped of expand(resource)) all.push(...this.expand(wrapped));
    return all;
  }

  /** Files a resource, with the operators that it runs and the objects that it is made from. */
  declare(resource: Resource, objects: Objects): void {
    const candidates = resource.group === 'apps' ? this.systems : [];
    const operators = candidates.filter((system) => runsOperator(system, resource)).map(({ id }) => id);
    objects.add(resource, operators);
    for (const declare of this.hooks.declare) declare(resource, objects);
    for (const uses of this.hooks.uses) {
      const used = uses(resource);
      if (used) for (const name of [used].flat()) objects.addUse(resource, name);
    }
  }

  predict(resource: Resource, objects: Objects): Prediction {
    if (resource.incomplete) return predictUnreadable(resource, objects);
    const prediction = predictWithHeader(resource, this.types, objects, () => this.predictByType(resource, objects));
    return this.apis.addProblems(resource, prediction);
  }

  private predictByType(resource: Resource, objects: Objects): Prediction {
    const observed = predictObserved(resource, objects);
    if (observed) return observed;
    const adapter = this.adapters.get(getType(resource));
    if (!adapter) return predictUnfamiliar(resource);
    // An object with no name yet is still being typed, or is a fragment for a patch.
    if (resource.name === '') return {};
    const unknowns: Unknown[] = [];
    const admitted = (group: PodGroup): PodGroup =>
      this.hooks.admit.reduce((current, admit) => admit(current, objects, unknowns), group);
    let count = 0;
    const pods = (draft: PodDraft): PodGroup => {
      count += 1;
      checkCount('it has', count, LIMITS.podGroups, 'pod groups');
      unknowns.push(...listUnknowns(draft));
      return admitted(createPodGroup(resource, draft, objects));
    };
    try {
      const prediction = addDoubts(adapter(resource, { objects, pods }), unknowns, resource);
      if (!prediction.pods) return prediction;
      const [first] = prediction.pods;
      const mayBeOperator = first && resource.group === 'apps' && !objects.isOperator(resource);
      const gap = mayBeOperator ? doubtOperator(resource, first, this.systems) : undefined;
      return this.withAdmission({ resource, prediction: gap ? { ...prediction, gap } : prediction }, objects);
    } catch (error) {
      if (error instanceof LimitExceeded) return predictSkipped(resource, error.message);
      throw error;
    }
  }

  predictPodFlows({ prediction }: Subject, model: Model): Flow[] {
    const { hooks } = this;
    const flows = [...(prediction.flows?.(model) ?? [])];
    for (const group of prediction.pods ?? [])
      for (const predictPodFlows of hooks.predictPodFlows) flows.push(...predictPodFlows(group, model));
    for (const policy of prediction.policies ?? [])
      for (const predictFlowsUnder of hooks.predictFlowsUnder) flows.push(...predictFlowsUnder(policy, model));
    for (const webhook of prediction.webhooks ?? []) flows.push(...predictWebhookFlows(webhook, model));
    // The copy drops the array's spare capacity.
    return hooks.carry.reduce((current, carry) => gather(current, (flow) => carry(flow, model)), flows).slice();
  }

  /** Adds every system's webhooks and webhook needs. A pod can need those of several, whichever of them creates it. */
  private withAdmission(subject: Subject, objects: Objects): Prediction {
    const parts = this.hooks.admission.flatMap((admission) => admission(subject, objects) ?? []);
    if (parts.length === 0) return subject.prediction;
    return {
      ...subject.prediction,
      webhooks: parts.flatMap(({ webhooks = [] }) => webhooks),
      webhookNeeds: parts.flatMap(({ webhookNeeds = [] }) => webhookNeeds),
      namespaceFlags: parts.flatMap(({ namespaceFlags = [] }) => namespaceFlags),
    };
  }
}

/** Joins the doubts of an adapter and those about its pod groups, which often share a field. */
function addDoubts(prediction: Prediction, unknowns: readonly Unknown[], resource: Resource): Prediction {
  if (unknowns.length === 0 && !prediction.doubts?.length) return prediction;
  const all = [...(prediction.doubts ?? []), ...doubtUnknowns(unknowns, resource)];
  return { ...prediction, doubts: [...new Map(all.map((doubt) => [doubt.cause, doubt])).values()] };
}
