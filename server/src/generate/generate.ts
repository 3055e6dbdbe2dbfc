/** Policies that isolate some pods and admit exactly their flows. */
import type { Choices } from '../config/generate';
import type { Edit, Value } from '../manifests/edits/edit';
import { printBlock } from '../manifests/edits/print';
import type { Resource } from '../manifests/resource';
import type { Endpoint, PodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import type { Profile } from '../operators/recipes';
import type { Direction } from '../policy/policy';
import { unique } from '../util/collections';
import { listed } from '../util/words';
import { chosenDemands } from './demands';
import { cutOffBy } from './cut-off';
import { documentsOf } from './documents';
import { embed } from './embedded';
import { withoutExposure } from './exposure';
import { placeRules, sectionsOf, type Section } from './layout';
import { distinctEdits, type PolicyStyle } from './policy-value';
import { adviceOn, limitsOf } from './remarks';
import { subjectOf } from './rule-drafts';
import { PROFILES, resourceScope, type Scope } from './scopes';
import { Surroundings, type Side } from './surroundings';
import { withAssumedTunnel } from './tunnels';

export const STANDARD_PROFILE = 'standard';

/** The choices override those of the configuration, and are recorded in the marker. */
export interface GenerateOptions extends Choices {
  /** Tells the policies from those for the same target in another environment. */
  readonly variant?: string | undefined;
  readonly style?: PolicyStyle;
  /** The policies will be moved into one namespace, so those for any other are left out. */
  readonly isConfined?: boolean;
  readonly batch?: Batch;
}

/** Targets that are generated together, and need not repeat each other's rules. */
export interface Batch {
  readonly covers: (group: PodGroup) => boolean;
  /** False if another target has claimed the same. */
  readonly claim: (key: string) => boolean;
}

export interface Generated {
  readonly policies: readonly Value[];
  /** What the manifests need too: labels on pod templates, or the field that a profile writes. */
  readonly edits: readonly Edit[];
  /** The one of them that writes that field. */
  readonly embedded: Edit | undefined;
  /** What the policies cut off or leave out. It is also written above them. */
  readonly notes: readonly string[];
  /** What they assume, and how they bear on the rest of the workspace. */
  readonly advice: readonly string[];
}

export function generatePolicies(resource: Resource, model: Model, options: GenerateOptions = {}): Generated {
  return generateFor(resourceScope(resource, model), model, options);
}

export function generateFor(scope: Scope, model: Model, options: GenerateOptions): Generated {
  const choices = { ...model.config.generate, ...options };
  const { resource, subjects } = scope;
  const profile = profileFor(scope, choices, model);
  const surroundings = new Surroundings(scope, model);
  const wanted = [
    ...chosenDemands(scope, choices, model),
    ...((resource && profile?.demands?.(resource, model)) ?? []),
  ];
  const { demands, notes: withheld } = withoutExposure(wanted.map(withAssumedTunnel), subjects, model);

  // Pods that another policy isolates for egress need their rules, whatever was chosen.
  const restricted = subjects.filter(
    (pods) => choices.egress === true || surroundings.isolating(pods, 'egress').length > 0,
  );
  const isolated = { ingress: new Set<Endpoint>(subjects), egress: new Set<Endpoint>(restricted) };
  const own = bySide((direction) =>
    demands
      .filter((demand) => isolated[direction].has(subjectOf(demand, direction)))
      .filter((demand) => scope.target !== 'namespace' || !surroundings.isGeneratedElsewhere(demand, direction)),
  );

  const embedding = resource && profile?.embedding?.(resource, model);
  const embedded = embedding && embed(embedding, own, restricted.length > 0, model);
  const isWrittenOut = (pods: Endpoint): boolean => !embedding?.groups.some((group) => group === pods);
  const near = sectionsOf(
    placeRules(
      bySide((direction) => own[direction].filter((demand) => isWrittenOut(subjectOf(demand, direction)))),
      model,
    ),
    { ingress: subjects.filter(isWrittenOut), egress: restricted.filter(isWrittenOut) },
    model,
  );
  const far = farSections(
    surroundings.lackingAtFarEnds(demands, options.batch?.covers ?? (() => false)),
    options,
    model,
  );
  const strays = options.isConfined
    ? far.filter(({ selection }) => selection.pods[0].namespace !== scope.namespace)
    : [];
  const sections = [...near, ...far.filter((section) => !strays.includes(section))];

  const notes = unique([
    ...(embedding ? [embedding.requirement] : []),
    ...scope.caveats,
    ...cutOffBy(scope, choices, isolated.egress, demands, model),
    ...limitsOf(scope, choices, own, model),
    ...withheld,
  ]);
  const variant = [scope.variant, options.variant].filter(Boolean).join('.') || undefined;
  const marker = { target: scope.target, variant, choices: options };
  const rules = [...sections.flatMap((section) => section.rules), ...(embedded?.rules ?? [])];
  const parts = [...sections.flatMap((section) => [section.selection, ...section.rules]), ...(embedded?.rules ?? [])];
  return {
    policies: documentsOf(sections, { marker, notes, style: options.style ?? {} }, { scope, surroundings, model }),
    edits: distinctEdits([...parts.flatMap(({ edits }) => edits), ...(embedded?.edit ? [embedded.edit] : [])]),
    embedded: embedded?.edit,
    notes,
    advice: [
      ...unique(rules.flatMap(({ assumptions }) => assumptions)),
      ...(embedding ? [] : adviceOn(scope, own, surroundings, model)),
      ...strays.map(describeStray),
    ],
  };
}

export function printPolicies(policies: readonly Value[]): string {
  return policies.map((policy) => `${printBlock(policy)}\n`).join('---\n');
}

export function profilesFor({ resource }: Scope, model: Model): Profile[] {
  return PROFILES.filter(({ fits }) => resource && fits(resource, model));
}

/** A profile is a default for the jobs that it fits, and the others get the standard form. */
function profileFor(scope: Scope, { profile = STANDARD_PROFILE }: Choices, model: Model): Profile | undefined {
  const ids = [STANDARD_PROFILE, ...PROFILES.map(({ id }) => id)];
  if (!ids.includes(profile)) throw new Error(`no profile is named "${profile}". Choose ${listed(ids, 'or', 20)}.`);
  return profilesFor(scope, model).find(({ id }) => id === profile);
}

function farSections(lacking: Side, { batch }: GenerateOptions, model: Model): Section[] {
  const unclaimed = placeRules(lacking, model).filter(
    ({ selection: { pods, labels }, rule: { direction, peers, ports } }) =>
      batch?.claim(JSON.stringify([pods[0].namespace, labels, direction, peers, ports])) ?? true,
  );
  return sectionsOf(unclaimed, { ingress: [], egress: [] }, model);
}

function describeStray({ selection, directions }: Section): string {
  return (
    `${selection.pods[0].id} needs an ${listed(directions)} rule too, which is left out because the kustomization ` +
    'would move it to another namespace.'
  );
}

function bySide(demandsOf: (direction: Direction) => Side[Direction]): Side {
  return { ingress: demandsOf('ingress'), egress: demandsOf('egress') };
}
