import type { LabelMap } from '../kubernetes/labels';
import type { Edit } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import { isLiteral } from '../manifests/placeholders';
import type { Resource } from '../manifests/resource';
import type { Pods } from '../model/endpoints';
import type { Direction } from '../policy/policy';
import { asExpressions, makeSelectorSpec, type PolicySpec, type RuleSpec, type SelectorSpec } from '../policy/specs';
import { uniqueBy } from '../util/collections';
import { excludeFromSelector, type Exclusion } from './drafts/narrowing';
import { toRuleSpec, type RuleDraft } from './drafts/rule-drafts';

/** Ways to write the same policy, for a file that Kustomize will change. */
export interface PolicyStyle {
  /** The namespace to write. Null leaves it out. */
  readonly namespace?: string | null | undefined;
  /** Write no `matchLabels`, since `commonLabels` would add to them labels that the pods may lack. */
  readonly expressions?: boolean;
  /** Write no marker, for text that its author will go on to edit. */
  readonly isUnmarked?: boolean;
}

export interface PolicyDraft {
  readonly name: string;
  /** One of the groups that the policy selects. */
  readonly pods: Pods;
  readonly labels: LabelMap;
  readonly excluded?: readonly Exclusion[] | undefined;
  readonly directions: readonly Direction[];
  readonly rules: readonly RuleDraft[];
  /** The object in whose file the policy will be written, if any. */
  readonly beside?: Resource;
  readonly annotations?: Readonly<Record<string, string>>;
}

export function toPolicySpec(draft: PolicyDraft, style: PolicyStyle = {}): PolicySpec {
  const { name, pods, labels, excluded = [], directions, rules, beside, annotations } = draft;
  const { namespace = isSetByBuild(pods, beside) ? null : findWrittenNamespace(pods), expressions } = style;
  const styled = (selector: SelectorSpec): SelectorSpec => (expressions ? asExpressions(selector) : selector);
  const styledRule = (rule: RuleDraft): RuleSpec =>
    toRuleSpec({
      ...rule,
      peers: rule.peers.map((peer) => ({ ...peer, podSelector: peer.podSelector && styled(peer.podSelector) })),
    });
  const podSelector = styled(excluded.reduce(excludeFromSelector, makeSelectorSpec(labels)));
  return {
    name,
    namespace: namespace ?? undefined,
    annotations: style.isUnmarked ? undefined : annotations,
    podSelector,
    directions,
    rules: rules.map(styledRule),
  };
}

/** Drops equal edits. Several rules may ask for the same label on one template, or the same rule in one list. */
export function dropRepeatedEdits(edits: readonly Edit[]): Edit[] {
  return uniqueBy(edits, (edit) => {
    const { file, start } = edit.field.span;
    return JSON.stringify([
      edit.action,
      file.path,
      start,
      edit.field.path,
      'index' in edit && edit.index,
      'value' in edit ? edit.value : undefined,
    ]);
  });
}

/**
 * The namespace to write in a policy for some pods. Undefined if their resource leaves it to `kubectl -n` or to Helm.
 */
export function findWrittenNamespace({ namespace, resource }: Pods): string | undefined {
  const isImplied = resource?.namespace === namespace && !findStatedNamespace(resource.root);
  return isLiteral(namespace) && !isImplied ? namespace : undefined;
}

/** Whether a build sets the pods' namespace from another file. A base must not name the namespace of one overlay. */
function isSetByBuild({ namespace }: Pods, beside: Resource | undefined): boolean {
  const written = beside?.root.get('metadata', 'namespace').node;
  return beside?.namespace === namespace && written !== undefined && written.file !== beside.file;
}

/** The `namespace` field of an object, or else that of the object that wraps it. */
export function findStatedNamespace(field: Field | undefined): Field | undefined {
  const own = field?.get('metadata', 'namespace');
  return own?.exists ? own : field && findStatedNamespace(field.parent);
}
