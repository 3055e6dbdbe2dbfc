/** Policies that isolate some pods and admit exactly their flows. */
import type { Choices } from '../config/generate';
import type { Edit, Value } from '../manifests/edits/edit';
import { printBlock } from '../manifests/edits/print';
import type { Resource } from '../manifests/resource';
import type { Endpoint, Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import type { Profile } from '../operators/generation';
import type { PolicyPrinter } from '../policy/dialect';
import { getPrinterFor } from '../policy/dialects';
import type { Direction } from '../policy/policy';
import { unique, uniqueBy } from '../util/collections';
import { formatList } from '../util/words';
import { buildResourceScope, PROFILES } from './build-scope';
import { listNeeds } from './demands/needs';
import { keepPromises } from './demands/promises';
import { buildPolicyDocuments } from './documents';
import { joinRules } from './drafts/joined-rules';
import { addLookupRules } from './drafts/lookup-rules';
import { placeRules, splitIntoPolicies, type PolicyContents } from './drafts/policy-contents';
import { getSubject } from './drafts/rule-drafts';
import { chooseSelectors, type PodSelection } from './drafts/selectors';
import { embedPolicy, type EmbeddingNeeds } from './embedded';
import { draftFarEnds, type Batch } from './far-ends';
import { dropRepeatedEdits, type PolicyStyle } from './policy-value';
import { describeLostTraffic } from './remarks/cut-off';
import { adviseOnDialect, describeUnnamedDomains } from './remarks/dialect-remarks';
import { adviseOnWorkspace, describeLimits } from './remarks/remarks';
import { getViews, makeEndKey, type Scope } from './scope';

export const STANDARD_PROFILE = 'standard';

/** The choices override those of the configuration, and are recorded in the marker. */
export interface GenerateOptions extends Choices {
  /** Tells these policies from those for the same target in another environment. */
  readonly variant?: string | undefined;
  readonly style?: PolicyStyle;
  /** The policies will be moved into one namespace, so those for any other are left out. */
  readonly isConfined?: boolean;
  readonly batch?: Batch;
}

export interface GeneratedPolicies {
  readonly policies: readonly Value[];
  readonly printer: PolicyPrinter;
  /** What the manifests need too: labels on pod templates, or the field that a profile writes. */
  readonly edits: readonly Edit[];
  /** The one of `edits` that writes a profile's field. */
  readonly embedded: Edit | undefined;
  /** What the policies cut off or leave out. These notes are also written above them. */
  readonly notes: readonly string[];
  /** What the policies assume, and how they bear on the rest of the workspace. */
  readonly advice: readonly string[];
}

export function generatePolicies(resource: Resource, model: Model, options: GenerateOptions = {}): GeneratedPolicies {
  return generateForScope(buildResourceScope(resource, model), model, options);
}

export function generateForScope(scope: Scope, model: Model, options: GenerateOptions): GeneratedPolicies {
  const choices = { ...model.config.generate, ...options };
  const profile = findProfileFor(scope, choices, model);
  // An operator makes standard policies of embedded rules, so the other rules are written as standard policies too.
  const isEmbedded = scope.resource && profile?.embedding?.(scope.resource, model);
  const [chosen, printer] = [getPrinterFor(choices.dialect), getPrinterFor(isEmbedded ? undefined : choices.dialect)];
  const needs = listNeeds(getViews(scope, model), choices, profile, printer).map((view) => ({
    ...view,
    embedding: view.scope.resource && profile?.embedding?.(view.scope.resource, view.model),
  }));
  const embedding = needs[0]?.embedding;
  const embedded = embedding && embedPolicy(embedding, needs);
  const subjects = uniqueBy(
    needs.flatMap((view) => view.scope.subjects),
    makeEndKey,
  );
  const far = draftFarEnds(needs, options.batch, options.isConfined ?? false);
  const drafted = [...addLookupRules(draftNearPolicies(needs, subjects), needs), ...far.contents];
  const { contents, notes: conflicts } = keepPromises(
    drafted,
    needs.map((view) => view.model),
  );

  const notes = unique([
    ...(embedding ? [embedding.requirement] : []),
    ...needs.flatMap((view) => view.scope.caveats),
    ...(chosen === printer
      ? []
      : [`The operator only creates ${printer.title}, so the dialect ${chosen.id} is not used.`]),
    ...describeLostTraffic(needs, choices, printer),
    ...describeUnnamedDomains(needs, printer, choices.internet),
    ...needs.flatMap((view) => describeLimits(view, choices)),
    ...needs.flatMap(({ exposures }) => exposures),
    ...conflicts,
  ]);
  const variant = [scope.variant, options.variant].filter(Boolean).join('.') || undefined;
  const marker = { target: scope.target, variant, choices: options };
  const rules = [...contents.flatMap((policy) => policy.rules), ...(embedded?.rules ?? [])];
  const parts = [...contents.flatMap((policy) => [policy.selection, ...policy.rules]), ...(embedded?.rules ?? [])];
  return {
    policies: buildPolicyDocuments(
      contents,
      { marker, notes, style: options.style ?? {}, printer },
      { ...scope, subjects },
      needs,
    ),
    edits: dropRepeatedEdits([...parts.flatMap(({ edits }) => edits), ...(embedded?.edit ? [embedded.edit] : [])]),
    printer,
    embedded: embedded?.edit,
    notes,
    advice: unique([
      ...rules.flatMap(({ assumptions }) => assumptions),
      ...(embedding ? [] : adviseOnWorkspace(needs, choices)),
      ...adviseOnDialect(needs, printer),
      ...far.omittedRules,
    ]),
  };
}

export function printPolicies(policies: readonly Value[]): string {
  return policies.map((policy) => `${printBlock(policy)}\n`).join('---\n');
}

export function listProfilesFor({ resource }: Scope, model: Model): Profile[] {
  return PROFILES.filter(({ fits }) => resource && fits(resource, model));
}

/** The chosen profile, if it fits the scope. A profile is only a default, so other jobs get the standard form. */
function findProfileFor(scope: Scope, { profile = STANDARD_PROFILE }: Choices, model: Model): Profile | undefined {
  const ids = [STANDARD_PROFILE, ...PROFILES.map(({ id }) => id)];
  if (!ids.includes(profile)) throw new Error(`no profile is named "${profile}". Choose ${formatList(ids, 'or', 20)}.`);
  return listProfilesFor(scope, model).find(({ id }) => id === profile);
}

/** @param subjects The pods to isolate. Each stands for the same pods in all views. */
function draftNearPolicies(needs: readonly EmbeddingNeeds[], subjects: readonly Pods[]): PolicyContents[] {
  const byKey = new Map(subjects.map((pods) => [makeEndKey(pods), pods]));
  const subjectFor = (pods: Pods): Pods => byKey.get(makeEndKey(pods)) ?? pods;
  const onSubjects = ({ pods: [first, ...rest], ...selection }: PodSelection): PodSelection => ({
    ...selection,
    pods: [subjectFor(first), ...rest.map(subjectFor)],
  });
  const views = needs.map(({ environment, scope, own, restricted, embedding, shared }) => {
    const isWrittenOut = (pods: Endpoint): boolean => !embedding?.groups.some((group) => group === pods);
    const selections = (pods: readonly Pods[]): PodSelection[] =>
      chooseSelectors(pods.filter(isWrittenOut), shared).map(onSubjects);
    const side = byDirection((direction) =>
      own[direction].filter((demand) => isWrittenOut(getSubject(demand, direction))),
    );
    const placed = placeRules(side, shared).map(({ selection, rule }) => ({ selection: onSubjects(selection), rule }));
    return { environment, placed, ingress: selections(scope.subjects), egress: selections(restricted) };
  });
  const isolated = byDirection((direction) => views.flatMap((view) => view[direction]));
  return splitIntoPolicies(joinRules(views), isolated, subjects);
}

function byDirection<T>(valueOf: (direction: Direction) => T): Record<Direction, T> {
  return { ingress: valueOf('ingress'), egress: valueOf('egress') };
}
