import type { Rule } from '../checking/rule';
import { apiServerBlocked } from './api-server-blocked';
import { clientPortBlocked } from './client-port-blocked';
import { declaredFlowBlocked } from './declared-flow-blocked';
import { dnsBlocked } from './dns-blocked';
import { egressBlocked } from './egress-blocked';
import { inputSkipped } from './input-skipped';
import { invalidManifest } from './invalid-manifest';
import { jobTrafficBlocked } from './job-traffic-blocked';
import { jobUnprotected } from './job-unprotected';
import { labelNotOnPod } from './label-not-on-pod';
import { meshBlocksWebhook } from './mesh-blocks-webhook';
import { meshTrafficBlocked } from './mesh-traffic-blocked';
import { metricsPortBlocked } from './metrics-port-blocked';
import { namedPortUnknown } from './named-port-unknown';
import { namespaceFlagsConflict } from './namespace-flags-conflict';
import { namespaceLabelUnset } from './namespace-label-unset';
import { operatorTrafficBlocked } from './operator-traffic-blocked';
import { peerAndOr } from './peer-and-or';
import { podSecurityRejectsPod } from './pod-security-rejects-pod';
import { policyTypeMissing } from './policy-type-missing';
import { protocolMismatch } from './protocol-mismatch';
import { selectorMatchesNothing } from './selector-matches-nothing';
import { selectorTemplateMismatch } from './selector-template-mismatch';
import { selectorTooBroad } from './selector-too-broad';
import { servicePortInPolicy } from './service-port-in-policy';
import { serviceTrafficBlocked } from './service-traffic-blocked';
import { sidecarBlocksCompletion } from './sidecar-blocks-completion';
import { sidecarStartupRace } from './sidecar-startup-race';
import { statusPortBlocked } from './status-port-blocked';
import { statusServerExposed } from './status-server-exposed';
import { unauthenticatedPortExposed } from './unauthenticated-port-exposed';
import { webhookMissesJob } from './webhook-misses-job';
import { webhookPortBlocked } from './webhook-port-blocked';
import { webhookScopeTooBroad } from './webhook-scope-too-broad';
import { webhookSelfDeadlock } from './webhook-self-deadlock';
import { webhookServiceUnresolved } from './webhook-service-unresolved';

export const RULES: readonly Rule[] = [
  // Manifests, selectors and ports
  invalidManifest,
  inputSkipped,
  selectorMatchesNothing,
  labelNotOnPod,
  namespaceLabelUnset,
  policyTypeMissing,
  selectorTemplateMismatch,
  selectorTooBroad,
  peerAndOr,
  servicePortInPolicy,
  protocolMismatch,
  namedPortUnknown,
  dnsBlocked,
  serviceTrafficBlocked,
  metricsPortBlocked,
  declaredFlowBlocked,

  // Jobs
  operatorTrafficBlocked,
  apiServerBlocked,
  egressBlocked,
  jobTrafficBlocked,
  clientPortBlocked,
  statusPortBlocked,
  unauthenticatedPortExposed,
  statusServerExposed,
  jobUnprotected,

  // Admission and the mesh
  webhookPortBlocked,
  webhookServiceUnresolved,
  webhookScopeTooBroad,
  webhookSelfDeadlock,
  webhookMissesJob,
  namespaceFlagsConflict,
  meshTrafficBlocked,
  meshBlocksWebhook,
  sidecarBlocksCompletion,
  sidecarStartupRace,
  podSecurityRejectsPod,
];
