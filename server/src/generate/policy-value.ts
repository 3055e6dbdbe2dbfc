import type { LabelMap } from '../kubernetes/labels';
import type { Edit, Value } from '../manifests/edits/edit';
import { isLiteral } from '../manifests/placeholders';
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
}

export function policyValue({ name, pods, labels, directions, rules }: PolicyDraft): Value {
  const listOf = (direction: Direction): Value | undefined => {
    const values = rules.filter((rule) => rule.direction === direction).map(ruleValue);
    return values.length > 0 ? values : undefined;
  };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name, namespace: writtenNamespace(pods) },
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
  const isImplied = resource?.namespace === namespace && !resource.root.get('metadata', 'namespace').exists;
  return isLiteral(namespace) && !isImplied ? namespace : undefined;
}
