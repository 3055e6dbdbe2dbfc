/** Policies that isolate some pods and admit exactly their flows. */
import type { Choices } from '../config/generate';
import type { Edit, Value } from '../manifests/edits/edit';
import { printBlock } from '../manifests/edits/print';
import type { Resource } from '../manifests/resource';
import type { Endpoint, Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import type { Profile } from '../operators/recipes';
import type { PolicyPrinter } from '../policy/dialect';
import { printerFor } from '../policy/dialects';
import type { Direction } from '../policy/policy';
import { unique, uniqueBy } from '../util/collections';
import { listed } from '../util/words';
import { PROFILES, resourceScope } from './build-scope';
import { cutOffBy } from './cut-off';
import { adviseOnDialect, describeUnnamed } from './dialect-remarks';
import { documentsOf } from './documents';
import { embed, type EmbeddingNeeds } from './embedded';
import { farEndsOf, type Batch } from './far-ends';
import { joinRules } from './joined-rules';
import { placeRules, sectionsOf, type Section } from './layout';
import { addLookupRules } from './lookup-rules';
import { needsOf } from './needs';
import { distinctEdits, type PolicyStyle } from './policy-value';
import { keepPromises } from './promises';
import { adviceOn, limitsOf } from './remarks';
import { subjectOf } from './rule-drafts';
import { keyOfEnd, viewsOf, type Scope } from './scope';
import { selectorsFor, type PodSelection } from './selectors';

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

export interface Generated {
  readonly policies: readonly Value[];
  readonly printer: PolicyPrinter;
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
  const profile = profileFor(scope, choices, model);
  // An operator makes standard policies of the rules that it is given, and the rest go with those.
  const isEmbedded = scope.resource && profile?.embedding?.(scope.resource, model);
  const [chosen, printer] = [printerFor(choices.dialect), printerFor(isEmbedded ? undefined : choices.dialect)];
  const needs = needsOf(viewsOf(scope, model), choices, profile, printer).map((view) => ({
    ...view,
    embedding: view.scope.resource && profile?.embedding?.(view.scope.resource, view.model),
  }));
  const embedding = needs[0]?.embedding;
  const embedded = embedding && embed(embedding, needs);
  const subjects = uniqueBy(
    needs.flatMap((view) => view.scope.subjects),
    keyOfEnd,
  );
  const far = farEndsOf(needs, options.batch, options.isConfined ?? false);
  const drafted = [...addLookupRules(nearSections(needs, subjects), needs), ...far.sections];
  const { sections, notes: conflicts } = keepPromises(
    drafted,
    needs.map((view) => view.model),
  );

  const notes = unique([
    ...(embedding ? [embedding.requirement] : []),
    ...needs.flatMap((view) => view.scope.caveats),
    ...(chosen === printer
      ? []
      : [`The operator only creates ${printer.title}, so the dialect ${chosen.id} is not used.`]),
    ...cutOffBy(needs, choices, printer),
    ...describeUnnamed(needs, printer, choices.internet),
    ...needs.flatMap((view) => limitsOf(view, choices)),
    ...needs.flatMap(({ exposures }) => exposures),
    ...conflicts,
  ]);
  const variant = [scope.variant, options.variant].filter(Boolean).join('.') || undefined;
  const marker = { target: scope.target, variant, choices: options };
  const rules = [...sections.flatMap((section) => section.rules), ...(embedded?.rules ?? [])];
  const parts = [...sections.flatMap((section) => [section.selection, ...section.rules]), ...(embedded?.rules ?? [])];
  return {
    policies: documentsOf(
      sections,
      { marker, notes, style: options.style ?? {}, printer },
      { ...scope, subjects },
      needs,
    ),
    edits: distinctEdits([...parts.flatMap(({ edits }) => edits), ...(embedded?.edit ? [embedded.edit] : [])]),
    printer,
    embedded: embedded?.edit,
    notes,
    advice: unique([
      ...rules.flatMap(({ assumptions }) => assumptions),
      ...(embedding ? [] : adviceOn(needs, choices)),
      ...adviseOnDialect(needs, printer),
      ...far.omissions,
    ]),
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

/** @param subjects One for the same pods in all views. */
function nearSections(needs: readonly EmbeddingNeeds[], subjects: readonly Pods[]): Section[] {
  const byKey = new Map(subjects.map((pods) => [keyOfEnd(pods), pods]));
  const subjectFor = (pods: Pods): Pods => byKey.get(keyOfEnd(pods)) ?? pods;
  const onSubjects = ({ pods: [first, ...rest], ...selection }: PodSelection): PodSelection => ({
    ...selection,
    pods: [subjectFor(first), ...rest.map(subjectFor)],
  });
  const views = needs.map(({ environment, scope, own, restricted, embedding, shared }) => {
    const isWrittenOut = (pods: Endpoint): boolean => !embedding?.groups.some((group) => group === pods);
    const selections = (pods: readonly Pods[]): PodSelection[] =>
      selectorsFor(pods.filter(isWrittenOut), shared).map(onSubjects);
    const side = byDirection((direction) =>
      own[direction].filter((demand) => isWrittenOut(subjectOf(demand, direction))),
    );
    const placed = placeRules(side, shared).map(({ selection, rule }) => ({ selection: onSubjects(selection), rule }));
    return { environment, placed, ingress: selections(scope.subjects), egress: selections(restricted) };
  });
  const isolated = byDirection((direction) => views.flatMap((view) => view[direction]));
  return sectionsOf(joinRules(views), isolated, subjects);
}

function byDirection<T>(valueOf: (direction: Direction) => T): Record<Direction, T> {
  return { ingress: valueOf('ingress'), egress: valueOf('egress') };
}
