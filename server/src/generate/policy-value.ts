import type { LabelMap } from '../kubernetes/labels';
import type { Edit, Value } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import { isLiteral } from '../manifests/placeholders';
import type { Resource } from '../manifests/resource';
import { selectorSpec, type Pods } from '../model/endpoints';
import { POLICY_TYPE, type Direction } from '../model/policies/policy';
import { uniqueBy } from '../util/collections';
import { ruleValue, type RuleDraft } from './rule-drafts';

export interface PolicyDraft {
  readonly name: string;
  /** One of the groups that it selects. */
  readonly pods: Pods;
  readonly labels: LabelMap;
  readonly directions: readonly Direction[];
  readonly rules: readonly RuleDraft[];
  /** The object in whose file it will be written, if any. */
  readonly beside?: Resource;
}

export function policyValue({ name, pods, labels, directions, rules, beside }: PolicyDraft): Value {
  const listOf = (direction: Direction): Value | undefined => {
    const values = rules.filter((rule) => rule.direction === direction).map(ruleValue);
    return values.length > 0 ? values : undefined;
  };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name, namespace: isSetByBuild(pods, beside) ? undefined : writtenNamespace(pods) },
    spec: {
      podSelector: selectorSpec(labels),
      policyTypes: directions.map((direction) => POLICY_TYPE[direction]),
      ingress: listOf('ingress'),
      egress: listOf('egress'),
    },
  };
}

/** Several rules may ask for the same label on the same template, or the same rule in the same list. */
export function distinctEdits(edits: readonly Edit[]): Edit[] {
  return uniqueBy(edits, (edit) => {
    const { file, start } = edit.field.span;
    return JSON.stringify([edit.action, file.path, start, edit.field.path, 'value' in edit ? edit.value : undefined]);
  });
}

/** A resource that leaves its namespace to `kubectl -n` or to Helm gets a policy that does the same. */
function writtenNamespace({ namespace, resource }: Pods): string | undefined {
  const isImplied = resource?.namespace === namespace && !statesNamespace(resource.root);
  return isLiteral(namespace) && !isImplied ? namespace : undefined;
}

/** A base does not name the namespace of one of its overlays. */
function isSetByBuild({ namespace }: Pods, beside: Resource | undefined): boolean {
  const written = beside?.root.get('metadata', 'namespace').node;
  return beside?.namespace === namespace && written !== undefined && written.file !== beside.file;
}

/** An object that another one wraps takes the wrapper's namespace. */
function statesNamespace(field: Field | undefined): boolean {
  return field !== undefined && (field.get('metadata', 'namespace').exists || statesNamespace(field.parent));
}
