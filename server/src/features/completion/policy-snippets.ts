/** Whole policies, for a document that is still empty. */
import { posix } from 'node:path';
import { findRefusalToGenerate } from '../../analysis/generation/refusal';
import { findEarlierPolicy } from '../../analysis/generation/run';
import { buildScope, listTargets, makeTargetId, type Target } from '../../analysis/targets';
import type { Workspace } from '../../analysis/workspace';
import { generateForScope } from '../../generate/generate';
import { describeResource, getDisplayName } from '../../manifests/resource';
import { toVisibleSpan } from '../../manifests/source-file';
import type { Model } from '../../model/model';
import { getPrinterFor } from '../../policy/dialects';
import type { Direction } from '../../policy/policy';
import type { RuleSpec } from '../../policy/specs';
import { groupBy } from '../../util/collections';
import type { CursorPlace } from '../view';
import type { Outline } from './outline';
import { draftDnsRules } from './rule-snippets';
import type { Completion } from './suggestion';
import { writeDocuments } from './writing';

/**
 * The most jobs that are offered, since each has its policies generated at every request. Typing brings up the others.
 */
const MOST_JOBS = 10;
const PREFIX = 'policy-for-';
const BLANK_NAMESPACE = 'my-namespace';

export function completePolicies(
  outline: Outline,
  { file, offset, model, isBehind }: CursorPlace,
  workspace: Workspace,
): { items: Completion[]; isCut: boolean } {
  const typed = file.text.slice(outline.word.start, offset).toLowerCase();
  const distance = ({ resource }: Target): number =>
    posix.relative(file.path, toVisibleSpan(resource.root.span).file.path).split('/').length;
  // Offer no job while the analysis is incomplete: a policy for half of its peers would cut off the others.
  const targets = (isBehind || workspace.isPartial ? [] : listTargets(workspace.listEnvironments()))
    .filter((target) => getLabel(target).includes(typed))
    .sort((a, b) => distance(a) - distance(b));
  const namesakes = groupBy(targets, getLabel);
  const forJobs = targets.slice(0, MOST_JOBS).flatMap((target) => {
    const filter = getLabel(target);
    const place = tellApart(target, namesakes.get(filter) ?? [], workspace);
    const label = place === '' ? filter : `${filter} in ${place}`;
    return completeJobPolicies(target, outline, workspace).map((item) => ({ ...item, label, filter }));
  });
  return { items: [...completeDenials(outline, model), ...forJobs], isCut: isBehind || targets.length > MOST_JOBS };
}

function completeDenials(outline: Outline, model: Model): Completion[] {
  const printer = getPrinterFor(model.config.generate?.dialect);
  const denyAll = (label: string, detail: string, directions: Direction[], rules: RuleSpec[]): Completion => {
    const policy = printer.print({
      name: 'default-deny',
      namespace: BLANK_NAMESPACE,
      podSelector: {},
      directions,
      rules,
    });
    return { kind: 'snippet', label, detail, text: writeDocuments([policy], outline), blank: BLANK_NAMESPACE };
  };
  return [
    denyAll('default-deny', 'Deny all ingress in a namespace', ['ingress'], []),
    denyAll(
      'default-deny-egress',
      'Deny all ingress and egress in a namespace, except DNS',
      ['ingress', 'egress'],
      draftDnsRules(model, BLANK_NAMESPACE),
    ),
  ];
}

function completeJobPolicies(target: Target, outline: Outline, workspace: Workspace): Completion[] {
  const { resource, environment } = target;
  const scope = buildScope(target);
  if (findEarlierPolicy(scope, environment.model)) return [];
  const job = `${describeResource(resource)} in ${posix.basename(toVisibleSpan(resource.root.span).file.path)}`;
  const common = { kind: 'snippet', label: getLabel(target) } as const;
  const handOver = (detail: string): Completion[] => [{ ...common, detail, text: '', generates: makeTargetId(target) }];
  if (findRefusalToGenerate(workspace, [target]) !== undefined)
    return handOver(`Says what must be mended first, for ${job}`);
  // Without the marker the text is the author's own, which `jobnet generate` never writes over.
  const { policies, edits } = generateForScope(scope, environment.model, { style: { isUnmarked: true } });
  return edits.length > 0 || policies.length === 0
    ? handOver(`Opens a review, since ${job} has to change too`)
    : [{ ...common, detail: `Admit only what ${job} needs`, text: writeDocuments(policies, outline) }];
}

/** Says where a job is, as far as that differs from others of its name. Samples and overlays often share one. */
function tellApart(target: Target, namesakes: readonly Target[], workspace: Workspace): string {
  const getFile = ({ resource }: Target): string => {
    const { path } = toVisibleSpan(resource.root.span).file;
    return workspace.getRoot(path).toRelative(path);
  };
  const traits: ((each: Target) => string)[] = [
    ({ resource }) => resource.namespace || 'no namespace',
    (each) => (each.resource.provenance === 'file' ? getFile(each) : each.environment.name),
    getFile,
  ];
  let alike = namesakes;
  const parts = traits.flatMap((trait) => {
    const [own, others] = [trait(target), alike.map(trait)];
    alike = alike.filter((other) => trait(other) === own);
    return alike.length < others.length ? shortenPath(own, others) : [];
  });
  return parts.join(', ');
}

/** The shortest end of a path that no other path has, since a row of the list is short. */
function shortenPath(path: string, all: readonly string[]): string {
  const ends = path.split('/').map((_, at, names) => names.slice(at).join('/'));
  return ends.findLast((end) => all.every((each) => each === path || !`/${each}`.endsWith(`/${end}`))) ?? path;
}

function getLabel({ resource }: Target): string {
  return `${PREFIX}${resource.kind}-${getDisplayName(resource)}`.toLowerCase();
}
