/** Traces each changed connection to the edits that caused it. */
import type { PortSet } from '../../kubernetes/ports';
import { getIdentity, getNameSpan, type Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { isPodGroup, type Endpoint } from '../../model/endpoints';
import { serializeMeaning } from '../../model/meaning';
import type { Model } from '../../model/model';
import { DIRECTIONS, listRules, type Policy, type PolicyRule } from '../../policy/policy';
import { decideGate } from '../../reachability/decide';
import { listGates } from '../../reachability/evaluate';
import { groupBy, isDefined, unique } from '../../util/collections';
import type { ChangedPair } from './connections';
import { findGroup, type ComparedEnd, type ComparedModels } from './ends';
import { getOwnerId } from './naming';

export interface ResourceEdit {
  readonly verb: 'adds' | 'changes' | 'removes';
  readonly of: 'policy' | 'workload' | 'namespace';
  /** The id of the edited object, such as `ml/NetworkPolicy/api`. */
  readonly id: string;
  /** The object as it is now, or as it was if it is gone. */
  readonly resource?: Resource | undefined;
  readonly at?: Span | undefined;
}

export function getResourceId({ namespace, kind, name }: Resource): string {
  return [namespace, kind, name].filter((part) => part !== '').join('/');
}

export class EditFinder {
  private readonly policyEdits: ReadonlyMap<Policy, ResourceEdit>;
  private readonly editsOfEnds = new Map<
    ComparedEnd,
    { readonly own: ResourceEdit[]; readonly ofPolicies: ResourceEdit[] }
  >();

  constructor(private readonly models: ComparedModels) {
    this.policyEdits = findPolicyEdits(models);
  }

  /** The edits that changed a pair. Empty if the cause is something else, such as a Service or a setting. */
  findCauses(pair: ChangedPair): ResourceEdit[] {
    const [from, to] = [this.getEdits(pair.from), this.getEdits(pair.to)];
    const own = [...from.own, ...to.own];
    const comingOrGoing = own.filter(({ verb }) => verb !== 'changes');
    if (comingOrGoing.length > 0) return comingOrGoing;
    const candidates = unique([...from.ofPolicies, ...to.ofPolicies]);
    if (candidates.length === 0) return own;
    if (candidates.length === 1 && own.length === 0) return candidates;
    const deciding = this.findDecidingEdits(pair);
    return deciding.length + own.length > 0 ? [...deciding, ...own] : candidates;
  }

  /** The edits of the policies that are on some pods, or were. */
  findPolicyEditsOn(end: ComparedEnd): ResourceEdit[] {
    return this.getEdits(end).ofPolicies;
  }

  private getEdits(end: ComparedEnd): { own: ResourceEdit[]; ofPolicies: ResourceEdit[] } {
    const { before, after } = this.models;
    const known = this.editsOfEnds.get(end) ?? {
      own: findOwnEdits(end, this.models),
      ofPolicies: [...listPoliciesOn(end.before, before), ...listPoliciesOn(end.after, after)]
        .map((policy) => this.policyEdits.get(policy))
        .filter(isDefined),
    };
    this.editsOfEnds.set(end, known);
    return known;
  }

  /** The edited policies whose rules treat these ports otherwise now, or that begin or cease to isolate an end. */
  private findDecidingEdits({ from, to, ports, maybe }: ChangedPair): ResourceEdit[] {
    const changed = ports.union(maybe);
    return DIRECTIONS.flatMap((direction) => {
      const [was, is] = (['before', 'after'] as const).map((side) => {
        const [[source], [destination]] = [from[side], to[side]];
        const gates =
          source && destination ? listGates(this.models[side], source, destination, direction, to.host) : [];
        const decisions = gates.map(decideGate);
        const steps = decisions.flatMap((each) => each.steps).filter((step) => step.ports.possible.overlaps(changed));
        const isolating = gates.flatMap(({ policies }) => policies.filter((policy) => policy[direction]?.isolates));
        const within = (set: PortSet): PortSet => set.intersect(changed);
        return {
          outcome: JSON.stringify(decisions.map(({ access }) => [within(access.sure), within(access.possible)])),
          rules: (edit: ResourceEdit): string =>
            JSON.stringify(
              steps
                .filter(({ policy, rule }) => rule && this.policyEdits.get(policy) === edit)
                .map((step) => [step.action, within(step.ports.sure), within(step.ports.possible)]),
            ),
          isolating: isolating.map((policy) => this.policyEdits.get(policy)),
          edits: steps.map(({ policy }) => this.policyEdits.get(policy)).filter(isDefined),
        };
      });
      if (!was || !is || was.outcome === is.outcome) return [];
      const edits = unique([...was.edits, ...is.edits]);
      const byRules = edits.filter((edit) => was.rules(edit) !== is.rules(edit));
      if (byRules.length > 0) return byRules;
      return edits.filter((edit) => was.isolating.includes(edit) !== is.isolating.includes(edit));
    });
  }
}

function listPoliciesOn(endpoints: readonly Endpoint[], model: Model): Policy[] {
  return endpoints.flatMap((each) => (each.kind === 'pods' ? model.listPoliciesOn(each) : []));
}

/** The edit of each changed policy. One that says the same in another file, or under another name, was not edited. */
function findPolicyEdits({ before, after }: ComparedModels): Map<Policy, ResourceEdit> {
  const [older = [], newer = []] = [before, after].map((model) =>
    model.listAllPolicies().map((policy) => ({ policy, meaning: serializeMeaning({ ...policy, name: undefined }) })),
  );
  const onlyIn = (ours: typeof older, theirs: typeof older): Policy[] => {
    const meanings = new Set(theirs.map(({ meaning }) => meaning));
    return ours.filter(({ meaning }) => !meanings.has(meaning)).map(({ policy }) => policy);
  };
  const [dropped, added] = [onlyIn(older, newer), new Set(onlyIn(newer, older))];
  const [had, has] = [older, newer].map((all) => new Set(all.map(({ policy }) => getIdentity(policy.resource))));
  const edits = new Map<Policy, ResourceEdit>();
  for (const [identity, policies] of groupBy([...added, ...dropped], ({ resource }) => getIdentity(resource))) {
    const [{ resource, createdBy }] = policies;
    const verb = !had?.has(identity) ? 'adds' : has?.has(identity) ? 'changes' : 'removes';
    const [was, is] = [policies.filter((each) => !added.has(each)), policies.filter((each) => added.has(each))];
    const at = (verb === 'changes' ? findEditedRule(was, is)?.field.span : undefined) ?? getNameSpan(resource);
    const id = createdBy === undefined ? getResourceId(resource) : `the policies of ${getResourceId(resource)}`;
    const edit: ResourceEdit = { verb, of: 'policy', id, resource, at };
    for (const policy of policies) edits.set(policy, edit);
  }
  return edits;
}

/** The one rule that is new or different, if there is just one. */
function findEditedRule(was: readonly Policy[], is: readonly Policy[]): PolicyRule | undefined {
  const edited = DIRECTIONS.flatMap((direction) => {
    const old = new Set(was.flatMap((policy) => listRules(policy, direction)).map(serializeMeaning));
    return is.flatMap((policy) => listRules(policy, direction)).filter((rule) => !old.has(serializeMeaning(rule)));
  });
  return edited.length === 1 ? edited[0] : undefined;
}

function findOwnEdits(end: ComparedEnd, { before, after }: ComparedModels): ResourceEdit[] {
  const [[was], [is], resource] = [end.before, end.after, findGroup(end)?.resource];
  const workload = { of: 'workload', id: getOwnerId(end), resource, at: resource && getNameSpan(resource) } as const;
  if (!was || !is) return [{ ...workload, verb: was ? 'removes' : 'adds' }];
  if (was.kind !== 'pods' || is.kind !== 'pods') return [];
  const [then, now] = ([[was, before] as const, [is, after] as const] as const).map(([pods, model]) => ({
    own: serializeMeaning([pods.labels, pods.ports, pods.hostNetwork]),
    account: serializeMeaning(isPodGroup(pods) && model.getLabels('account', pods, pods.resource)),
    namespace: serializeMeaning(model.objects.getNamespaceLabels(pods.namespace, pods.resource)),
  }));
  const edits: ResourceEdit[] = [];
  if (then?.own !== now?.own || then?.account !== now?.account) edits.push({ ...workload, verb: 'changes' });
  if (then?.namespace !== now?.namespace) {
    const manifest = after.objects.ofType('Namespace').find(({ name }) => name === is.namespace);
    edits.push({
      verb: 'changes',
      of: 'namespace',
      id: `Namespace/${is.namespace}`,
      at: manifest && getNameSpan(manifest),
    });
  }
  return edits;
}
