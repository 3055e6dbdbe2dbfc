/** CiliumNetworkPolicy and CiliumClusterwideNetworkPolicy, as read from Cilium's source shortly before 1.20. */
import type { Dialect, PolicyPrinter } from '../../dialect';
import { CIDR_GROUP, IGNORED_LABEL, isNamespaced } from './keys';
import { printPolicy, printRules } from './print';
import { readPolicies } from './read';
import { storage, syntax } from './syntax';
import { buildSchemas, validateCilium } from './validate';

const NAMESPACED_TYPE = 'CiliumNetworkPolicy.cilium.io';

export const cilium: Dialect = {
  kinds: [{ type: NAMESPACED_TYPE }, { type: 'CiliumClusterwideNetworkPolicy.cilium.io' }],
  relatedTypes: [CIDR_GROUP],
  plugin: {
    id: 'cilium',
    matchesPodsByAddress: 'no',
    // Nodes only match if the agent has `policy-cidr-match-mode=nodes`.
    matchesNodesByAddress: 'unknown',
    proxyClass: /cilium/,
    ignoredLabels: { keys: IGNORED_LABEL, by: 'Cilium' },
  },
  buildSchemas,
  syntax,
  storage,
  lower: readPolicies,
  printRules: (rule, policy) => printRules(rule, isNamespaced(policy)),
  validate: validateCilium,
};

export const printer: PolicyPrinter = {
  id: 'cilium',
  title: 'Cilium policies',
  noun: 'a CiliumNetworkPolicy',
  summary: 'Admits downloads by name, and the API server as an entity.',
  plugin: 'cilium',
  types: [NAMESPACED_TYPE],
  namesDomains: true,
  namesParty: () => true,
  print: printPolicy,
};
