/** Users script against these ids and store them in files: add to the list, but never rename or remove. */
export const RULE_SUMMARIES = {
  'yaml-syntax': 'A Kubernetes manifest does not parse.',
  'invalid-manifest': 'The API server would reject an object, or accept it with another meaning.',
  'invalid-config': 'A setting in .jobnet.yaml is not valid.',
  'ignored-rule-unknown': 'An ignore comment names a rule that does not exist.',
  'input-skipped': 'A file could not be read or rendered.',
  'policy-type-missing': 'Rules are ignored because policyTypes omits their direction.',
  'selector-matches-nothing': 'A selector matches no known pod.',
  'label-not-on-pod': 'A selected label is on a parent object, and never reaches pods.',
  'namespace-label-unset': 'A namespace selector needs a label that nothing sets.',
  'selector-template-mismatch': "A workload's selector does not match its own pod template.",
  'selector-too-broad': 'A selector also takes in another application or release, or every namespace.',
  'peer-and-or': 'A namespace selector and a pod selector are two peers where one was meant.',
  'service-port-in-policy': "A rule names a Service's port, but packets arrive on its target port.",
  'protocol-mismatch': 'A rule opens a port for another protocol than the pod declares.',
  'named-port-unknown': 'No pod that a rule applies to declares the port that it names.',
  'not-deployed': 'A policy lies beside a kustomization that does not list it.',
  'job-traffic-blocked': 'The pods of one job cannot reach each other.',
  'client-port-blocked': "Clients cannot reach a job's client, submission or serving port.",
  'operator-traffic-blocked': 'An operator cannot reach a job that it polls.',
  'webhook-port-blocked': 'The API server cannot reach a webhook.',
  'metrics-port-blocked': 'A metrics port is closed to its scraper.',
  'status-port-blocked': 'Training pods cannot reach the status server.',
  'service-traffic-blocked': 'A pod cannot reach a Service that it is configured to call.',
  'egress-blocked': 'No egress rule could allow a download that a job needs.',
  'dns-blocked': 'Pods cannot reach cluster DNS.',
  'api-server-blocked': 'A pod that needs the API server cannot reach it.',
  'mesh-traffic-blocked': 'A policy blocks what the mesh needs, or strict mutual TLS refuses a needed call.',
  'mesh-blocks-webhook': 'The mesh keeps the API server from a webhook.',
  'declared-flow-blocked': 'A flow that .jobnet.yaml declares is denied.',
  'forbidden-flow-open': 'A connection that must never be possible is, or cannot be proved impossible.',
  'unauthenticated-port-exposed': 'A port that runs code without authentication is open to all.',
  'status-server-exposed': 'The status server is open to more than training pods.',
  'job-unprotected': "No policy selects a job's pods.",
  'webhook-service-unresolved': "A webhook's Service does not lead to the pods that serve it.",
  'webhook-scope-too-broad': "A fail-closed webhook's outage would block unrelated applications.",
  'webhook-self-deadlock': 'A fail-closed webhook intercepts the creation of its own pods.',
  'webhook-misses-job': "A webhook's selectors skip a job or pod that needs it.",
  'namespace-flags-conflict': 'The namespace flags of an admission server contradict each other.',
  'sidecar-blocks-completion': 'A sidecar that nothing stops keeps a job from completing.',
  'sidecar-startup-race': 'A job or an init container uses the network before its sidecar is ready.',
  'pod-security-rejects-pod': 'Pod security rejects a meshed pod.',
} as const;

export type RuleId = keyof typeof RULE_SUMMARIES;

export const RULE_IDS = Object.keys(RULE_SUMMARIES) as RuleId[];

export function isRuleId(text: string): text is RuleId {
  return Object.hasOwn(RULE_SUMMARIES, text);
}
