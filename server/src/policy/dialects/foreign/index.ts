/** Kinds that JobNet knows of and does not evaluate. Each leaves unknown what it could decide, and nothing else. */
import type { Field } from '../../../manifests/field';
import { isLiteral } from '../../../manifests/placeholders';
import { getType, type Resource } from '../../../manifests/resource';
import type { Dialect, PolicyKind } from '../../dialect';
import type { Policy, Section } from '../../policy';
import { opensAllPorts } from '../../specs';
import { doubtPolicy } from '../../unread';
import { printAdminRules } from '../admin/print';
import { printRule } from '../kubernetes/write';
import { outlineAntrea } from './antrea';
import { isolateApplication, outlineApplicationPolicy, outlineClusterPolicy } from './eks';
import { isolateForDomains, outlineFqdnPolicy } from './gke';
import { outlineEgressFirewall } from './openshift';
import { printAntreaRules, printFirewallRules } from './print';
import { buildSchemas } from './schemas';

interface ForeignKind extends PolicyKind, Pick<Dialect, 'printRules'> {
  /** Policies that take in all that the object could decide. */
  readonly outline: (resource: Resource) => Policy[];
  /** A policy for what the object is sure to close, whatever its rules turn out to allow. */
  readonly isolate?: (outline: Policy) => Policy | undefined;
}

const KINDS: readonly ForeignKind[] = [
  { type: 'FQDNNetworkPolicy.networking.gke.io', outline: outlineFqdnPolicy, isolate: isolateForDomains },
  {
    type: 'ApplicationNetworkPolicy.networking.k8s.aws',
    outline: outlineApplicationPolicy,
    isolate: isolateApplication,
    printRules: (rule) => [printRule(rule)],
  },
  {
    type: 'ClusterNetworkPolicy.networking.k8s.aws',
    noun: 'EKS ClusterNetworkPolicy',
    outline: outlineClusterPolicy,
    printRules: (rule) => printAdminRules(rule, { action: 'Accept', portsKey: 'ports' }),
  },
  {
    type: 'NetworkPolicy.crd.antrea.io',
    noun: 'Antrea NetworkPolicy',
    outline: outlineAntrea,
    printRules: printAntreaRules,
  },
  {
    type: 'ClusterNetworkPolicy.crd.antrea.io',
    noun: 'Antrea ClusterNetworkPolicy',
    outline: outlineAntrea,
    printRules: printAntreaRules,
  },
  {
    type: 'EgressFirewall.k8s.ovn.org',
    isFirewall: true,
    outline: outlineEgressFirewall,
    printRules: printFirewallRules,
  },
  {
    type: 'EgressNetworkPolicy.network.openshift.io',
    isFirewall: true,
    outline: outlineEgressFirewall,
    // The rules of this kind have no ports.
    printRules: (rule) => (opensAllPorts(rule) ? printFirewallRules(rule) : []),
  },
];

export const foreign: Dialect = {
  kinds: KINDS,
  buildSchemas,
  printRules: (rule, policy) => findKind(policy)?.printRules?.(rule, policy) ?? [],
  lower(resource) {
    const kind = findKind(resource);
    return (kind?.outline(resource) ?? []).flatMap((outline) => {
      const isolation = isSubjectKnown(outline) ? kind?.isolate?.(outline) : undefined;
      return isolation ? [doubtOutline(dropIsolation(outline)), isolation] : [doubtOutline(outline)];
    });
  },
};

function findKind(resource: Resource): ForeignKind | undefined {
  return KINDS.find(({ type }) => type === getType(resource));
}

/**
 * Whether an outline's subject is certain. A selector that is missing or a template is only taken to select every pod.
 */
function isSubjectKnown({ subject: { podSelector }, doubt }: Policy): boolean {
  const isWritten = (field: Field): boolean =>
    !field.unknown && isLiteral(field.text() ?? '') && [...field.entries(), ...field.items()].every(isWritten);
  return !doubt && podSelector.field.exists && isWritten(podSelector.field);
}

/**
 * Drops the isolation of an outline. Beside the certain one, it would leave unknown the lookups that GKE lets through.
 */
function dropIsolation(outline: Policy): Policy {
  const { egress } = outline;
  return { ...outline, egress: egress && { ...egress, isolates: false } };
}

/** Puts an outline in doubt. No rule is then sure to match, so none keeps a later one from having its say. */
function doubtOutline({ resource, name, subject, tier, order, ingress, egress }: Policy): Policy {
  const what = `JobNet only outlines the policies of ${resource.group}`;
  const doubt = doubtPolicy(resource, what, 'Check its connections in a cluster.');
  const onlyFor = [{ kind: 'unknown', field: subject.field, doubt } as const];
  const loosen = (section: Section | undefined): Section | undefined =>
    section && { ...section, rules: section.rules.map((rule) => ({ ...rule, onlyFor })), rulesAt: undefined };
  return { resource, name, subject, tier, order, ingress: loosen(ingress), egress: loosen(egress), doubt };
}
