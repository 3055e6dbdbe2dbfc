/**
 * Decides which environment answers for which namespace. An environment with only a piece of a namespace would find it
 * unguarded, and a namespace that none answered for would go unjudged.
 */
import type { Labels } from '../../kubernetes/labels';
import type { Resource } from '../../manifests/resource';
import type { Territory } from '../../reachability/proof/places';
import type { NamespaceSketch } from '../../reachability/proof/sketch';
import { groupBy, unique, uniqueBy } from '../../util/collections';
import type { Environment } from '../environment';
import { LOOSE_ENVIRONMENT } from '../findings/finding';
import type { LooseSharing } from '../findings/merge-reports';

/** What one environment has in each namespace. */
export interface NamespaceSurvey {
  readonly environment: Environment;
  /** The resources with pods or policies, by namespace. */
  readonly contents: ReadonlyMap<string, readonly Resource[]>;
  /** The Namespace objects, by name. */
  readonly declared: ReadonlyMap<string, readonly Resource[]>;
}

export function surveyNamespaces(environment: Environment): NamespaceSurvey {
  const contents = new Map<string, Resource[]>();
  const add = (namespace: string, resource: Resource): void => {
    if (!contents.get(namespace)?.push(resource)) contents.set(namespace, [resource]);
  };
  for (const { subject } of environment.listAnalysed()) {
    const { resource, prediction } = subject;
    for (const { namespace, hypothetical } of prediction.pods ?? []) if (!hypothetical) add(namespace, resource);
    for (const { subject } of prediction.policies ?? [])
      if (typeof subject.scope === 'string') add(subject.scope, resource);
  }
  const declared = groupBy(environment.model.objects.ofType('Namespace'), ({ name }) => name);
  return { environment, contents, declared };
}

/** @param isCluster Whether an environment is known to be all that a cluster holds. */
export function divideNamespaces(
  surveys: readonly NamespaceSurvey[],
  sharing: LooseSharing,
  isCluster: (environment: Environment) => boolean,
): Map<Environment, Territory> {
  const deployed = surveys.filter(({ environment }) => !sharing.doubtAbout(environment));
  const index = (part: 'contents' | 'declared'): Map<string, { survey: NamespaceSurvey }[]> =>
    groupBy(
      deployed.flatMap((survey) => Array.from(survey[part].keys(), (name) => ({ name, survey }))),
      ({ name }) => name,
    );
  const [filling, declaring] = [index('contents'), index('declared')];
  const isShared = (resource: Resource): boolean =>
    sharing.listSharers(resource)?.some((sharer) => !sharing.doubtAbout(sharer)) === true;

  const isHeld = ({ environment, contents, declared }: NamespaceSurvey, name: string): boolean => {
    const [inside, [manifest] = []] = [contents.get(name), declared.get(name)];
    const isLoose = environment.name === LOOSE_ENVIRONMENT && surveys.length > 1;
    if (inside) return !isLoose || !(inside.some(isShared) || inside.every((each) => sharing.isKeptApart(each)));
    if (manifest && isLoose && (isShared(manifest) || sharing.isKeptApart(manifest))) return false;
    if (manifest && isCluster(environment) && !sharing.listSharers(manifest)) return true;
    // An empty namespace is left to an environment that fills it, unless that one has a Namespace of its own.
    return !filling.get(name)?.some(({ survey }) => {
      const theirs = survey.declared.get(name);
      return !manifest || !theirs || theirs.includes(manifest);
    });
  };
  const placeOf = ({ environment: { model }, declared }: NamespaceSurvey, name: string): NamespaceSketch[] => {
    const own = model.objects.getNamespaceLabels(name);
    const manifests = declared.get(name) ?? [];
    if (manifests.length > 1)
      return dropRepeatedNamespaces(
        manifests.map((each) => ({ name, labels: model.objects.getNamespaceLabels(name, each) })),
      );
    const lenders = own.open ? (declaring.get(name) ?? []) : [];
    if (lenders.length === 0) return [{ name, labels: own }];
    return dropRepeatedNamespaces(lenders.map(({ survey }) => ({ name, labels: getLabelsIn(survey, name) })));
  };

  const held = new Map(
    surveys.map((survey) => {
      const { environment, contents, declared } = survey;
      const configured = Object.keys(environment.model.config.cluster?.namespaces ?? {});
      const isEmpty = contents.size + declared.size === 0 && surveys.length > 1;
      const names = unique([...declared.keys(), ...contents.keys(), ...(isEmpty ? [] : configured)]).sort();
      return [survey, names.filter((name) => isHeld(survey, name)).flatMap((name) => placeOf(survey, name))];
    }),
  );
  const everywhere = deployed.flatMap((survey) =>
    (held.get(survey) ?? []).map((place) => ({
      ...place,
      isSpelt: !place.labels.open,
      home: survey.environment.model,
    })),
  );
  const byName = groupBy(everywhere, ({ name }) => name);
  const inUse = new Set(everywhere.flatMap(({ labels }) => labels.all.map(({ key, value }) => `${key}=${value}`)));
  return new Map(
    Array.from(held, ([{ environment }, places]) => [
      environment,
      {
        model: environment.model,
        held: places,
        findElsewhere: (name) => byName.get(name) ?? [],
        isInUse: (key, value) => inUse.has(`${key}=${value}`),
      },
    ]),
  );
}

function getLabelsIn({ environment }: NamespaceSurvey, name: string): Labels {
  return environment.model.objects.getNamespaceLabels(name);
}

/** Drops equal namespaces. The labels come from one of several manifests, so a witness has to spell them out. */
function dropRepeatedNamespaces(places: readonly NamespaceSketch[]): NamespaceSketch[] {
  return uniqueBy(places, makeNamespaceKey).map((place) => ({ ...place, isSpelt: !place.labels.open }));
}

/** A text that is equal for namespaces with the same name and labels. */
export function makeNamespaceKey({ name, labels }: NamespaceSketch): string {
  return `${name} ${String(labels.open)} ${labels.all.map(({ key, value }) => `${key}=${value}`).join()}`;
}
